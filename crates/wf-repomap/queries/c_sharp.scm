(class_declaration name: (_) @name) @type
(interface_declaration name: (_) @name) @type
(struct_declaration name: (_) @name) @type
(record_declaration name: (_) @name) @type
(enum_declaration name: (_) @name) @type
(delegate_declaration name: (_) @name) @type
(method_declaration name: (_) @name) @function
(constructor_declaration name: (_) @name) @function
(local_function_statement name: (_) @name) @function
(property_declaration name: (_) @name) @variable
(field_declaration
  (modifier ["const" "static"])
  (variable_declaration (variable_declarator name: (_) @name))) @variable

(invocation_expression function: (identifier) @reference)
(member_access_expression (identifier) @reference)
(object_creation_expression type: (identifier) @reference)
(variable_declaration type: (identifier) @reference)
(parameter type: (identifier) @reference)
(base_list (identifier) @reference)
(generic_name (identifier) @reference)
(type_argument_list (identifier) @reference)

(using_directive [(identifier) (qualified_name)] @import .)
