; Shared with C++. A name that is a declarator stands for the identifier inside it.
(function_definition declarator: (_) @name) @function
(declaration
  declarator: [
    (function_declarator)
    (pointer_declarator declarator: (function_declarator))
    (pointer_declarator declarator: (pointer_declarator declarator: (function_declarator)))
  ] @name) @function
(preproc_function_def name: (_) @name) @function
(type_definition declarator: (_) @name) @type
(struct_specifier name: (_) @name body: (_)) @type
(union_specifier name: (_) @name body: (_)) @type
(enum_specifier name: (_) @name body: (_)) @type
(preproc_def name: (_) @name value: (_)) @variable
(declaration declarator: (_) @name) @variable

(call_expression function: (identifier) @reference)
(type_identifier) @reference

(preproc_include path: (_) @import)
