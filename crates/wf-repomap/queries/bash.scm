(function_definition name: (_) @name) @function
(program (variable_assignment name: (variable_name) @name) @variable)
(program (declaration_command (variable_assignment name: (variable_name) @name)) @variable)

(command_name (word) @reference)

(command name: (command_name) @_callee . argument: (_) @import (#any-of? @_callee "source" "."))
