(function_declaration name: (_) @name) @function
(method_declaration name: (_) @name) @function
(method_elem name: (_) @name) @function
(type_spec name: (_) @name) @type
(type_alias name: (_) @name) @type
(const_spec name: (identifier) @name) @variable
(var_spec name: (identifier) @name) @variable

(call_expression function: (identifier) @reference)
(selector_expression field: (_) @reference)
(type_identifier) @reference

(import_spec path: (_) @import)
