(class_declaration name: (_) @name) @type
(object_declaration name: (_) @name) @type
(type_alias type: (_) @name) @type
(function_declaration name: (_) @name) @function
(property_declaration (variable_declaration (identifier) @name)) @variable

(call_expression . (identifier) @reference)
(navigation_expression (identifier) @reference)
(user_type (identifier) @reference)

(import (qualified_identifier)) @import
