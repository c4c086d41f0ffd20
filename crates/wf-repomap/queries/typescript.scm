(abstract_class_declaration name: (_) @name) @type
(interface_declaration name: (_) @name) @type
(type_alias_declaration name: (_) @name) @type
(enum_declaration name: (_) @name) @type
(internal_module name: (_) @name) @type
(function_signature name: (_) @name) @function
(abstract_method_signature name: (_) @name) @function
(interface_body (method_signature name: (_) @name) @function)
(public_field_definition name: (_) @name value: (arrow_function)) @function

(type_identifier) @reference
(extends_clause value: (identifier) @reference)

(import_require_clause source: (string) @import)
