(function_declaration
  name: [
    (identifier) @name
    (dot_index_expression field: (_) @name)
    (method_index_expression method: (_) @name)
  ]) @function
(assignment_statement
  (variable_list . [(identifier) @name (dot_index_expression field: (_) @name)])
  (expression_list . (function_definition))) @function
(field name: (identifier) @name value: (function_definition)) @function
(chunk (variable_declaration (assignment_statement (variable_list (identifier) @name))) @variable)
(chunk (assignment_statement (variable_list (identifier) @name)) @variable)

(function_call
  name: [
    (identifier) @reference
    (dot_index_expression field: (_) @reference)
    (method_index_expression method: (_) @reference)
  ])

(function_call
  name: (identifier) @_callee
  arguments: (arguments . (string) @import)
  (#eq? @_callee "require"))
