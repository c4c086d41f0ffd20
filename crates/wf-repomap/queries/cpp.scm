(class_specifier name: (_) @name body: (_)) @type
(alias_declaration name: (_) @name) @type
(concept_definition name: (_) @name) @type
(field_declaration
  declarator: [
    (function_declarator)
    (pointer_declarator declarator: (function_declarator))
    (reference_declarator (function_declarator))
  ] @name) @function

(call_expression function: (field_expression field: (_) @reference))
(qualified_identifier name: (identifier) @reference)
(namespace_identifier) @reference
