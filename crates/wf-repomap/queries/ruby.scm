(class name: [(constant) @name (scope_resolution name: (_) @name)]) @type
(module name: [(constant) @name (scope_resolution name: (_) @name)]) @type
(method name: (_) @name) @function
(singleton_method name: (_) @name) @function
(assignment left: [(constant) (global_variable)] @name) @variable

(call method: (identifier) @reference)
(constant) @reference

(call
  method: (identifier) @_callee
  arguments: (argument_list (string) @import .)
  (#any-of? @_callee "require" "require_relative" "load" "autoload"))
