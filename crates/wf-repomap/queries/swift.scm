; Naming fields makes this grammar's queries ten times slower to compile.
(class_declaration "extension" (user_type) @name) @scope
(class_declaration (type_identifier) @name) @type
(protocol_declaration (type_identifier) @name) @type
(typealias_declaration (type_identifier) @name) @type
(function_declaration (simple_identifier) @name) @function
(protocol_function_declaration (simple_identifier) @name) @function
(init_declaration "init" @name) @function
(property_declaration (pattern) @name) @variable

(call_expression (simple_identifier) @reference)
(navigation_suffix (simple_identifier) @reference)
(type_identifier) @reference

(import_declaration (identifier) @import)
