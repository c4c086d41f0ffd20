(class_declaration name: (_) @name) @type
(mixin_declaration name: (_) @name) @type
(enum_declaration name: (_) @name) @type
(extension_declaration name: (_) @name) @type
(extension_type_declaration name: (_) @name) @type
(type_alias (type_identifier) @name) @type
(function_declaration signature: (_ name: (_) @name)) @function
(getter_declaration signature: (_ name: (_) @name)) @function
(method_declaration signature: (method_signature (_ name: (identifier) @name))) @function
(declaration (function_signature name: (_) @name)) @function
(declaration (constructor_signature name: (identifier) @name)) @function
(declaration (constant_constructor_signature name: (identifier) @name)) @function
(top_level_variable_declaration (_ (_ name: (identifier) @name))) @variable

(call_expression function: (identifier) @reference)
(member_expression (identifier) @reference)
(type_identifier) @reference

(uri) @import
