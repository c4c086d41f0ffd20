; What JavaScript and TypeScript have in common.
(function_declaration name: (_) @name) @function
(generator_function_declaration name: (_) @name) @function
(class_declaration name: (_) @name) @type
(class_body (method_definition name: (_) @name) @function)
(variable_declarator name: (identifier) @name value: [(arrow_function) (function_expression)]) @function
(assignment_expression
  left: (member_expression property: (_) @name)
  right: [(arrow_function) (function_expression)]) @function
(program (_ (variable_declarator name: (identifier) @name) @variable))
(export_statement (_ (variable_declarator name: (identifier) @name) @variable))
(object (method_definition name: (property_identifier) @name) @function)
(export_specifier name: (identifier) @name) @alias
(export_statement "*" source: (string (string_fragment) @name)) @alias
(export_statement "default" @name value: [(arrow_function) (function_expression) (class)]) @scope

(call_expression function: (identifier) @reference)
(call_expression function: (member_expression property: (_) @reference))
(new_expression constructor: (identifier) @reference)
(import_specifier name: (identifier) @reference)

(import_statement source: (string) @import)
(export_statement source: (string) @import)
(call_expression function: (import) arguments: (arguments . (string) @import))
(call_expression
  function: (identifier) @_callee
  arguments: (arguments . (string) @import)
  (#eq? @_callee "require"))
