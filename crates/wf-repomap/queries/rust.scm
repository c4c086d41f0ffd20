(function_item name: (_) @name) @function
(function_signature_item name: (_) @name) @function
(macro_definition name: (_) @name) @function
(struct_item name: (_) @name) @type
(enum_item name: (_) @name) @type
(union_item name: (_) @name) @type
(trait_item name: (_) @name) @type
(source_file (type_item name: (_) @name) @type)
(const_item name: (_) @name) @variable
(static_item name: (_) @name) @variable
(impl_item type: (_) @name) @scope
(mod_item name: (_) @name body: (_) (#any-of? @name "test" "tests")) @hidden
(mod_item name: (_) @name body: (_)) @scope
(mod_item name: (_) @name @import !body) @alias

(call_expression function: (identifier) @reference)
(call_expression function: (field_expression field: (_) @reference))
(scoped_identifier name: (identifier) @reference)
(scoped_identifier path: (identifier) @reference)
(macro_invocation macro: (identifier) @reference)
(type_identifier) @reference

(use_declaration argument: (_) @import)
