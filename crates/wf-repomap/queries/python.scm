(class_definition name: (_) @name) @type
(function_definition name: (_) @name) @function
(type_alias_statement left: (type [(identifier) @name (generic_type . (identifier) @name)])) @type
(module (expression_statement (assignment left: (identifier) @name) @variable))

(call function: (identifier) @reference)
(call function: (attribute attribute: (_) @reference))
(class_definition superclasses: (argument_list (identifier) @reference))
(type (identifier) @reference)

(import_statement name: [(dotted_name) @import (aliased_import name: (_) @import)])
(import_from_statement
  module_name: (_) @import
  name: [(dotted_name) @member (aliased_import name: (_) @member)])
(import_from_statement module_name: (_) @import (wildcard_import))
