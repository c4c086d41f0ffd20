(test_declaration "test" @name) @hidden
(function_declaration name: (_) @name) @function
(variable_declaration
  ["const" "var"] . (identifier) @name
  [(struct_declaration) (enum_declaration) (union_declaration) (opaque_declaration) (error_set_declaration)]) @type
(variable_declaration ["const" "var"] . (identifier) @name) @variable

(call_expression function: (identifier) @reference)
(field_expression member: (_) @reference)

(builtin_function
  (builtin_identifier) @_callee
  (arguments . (string) @import)
  (#eq? @_callee "@import"))
