"""The messages between the kernel and the widget's front end. It holds types only.

A request is `{rid, op, args}` and gets exactly one `Reply`. Each `op` is a function in `_widget/`
marked `@handles`: its parameters are the request's arguments, and it returns one of these types.
`make bundle` generates js/src/protocol/generated.ts from both.

`bytes` travel as binary buffers. Stored values travel as text, because JSON numbers hold neither
64-bit integers nor NaN. Keys are in camel case, as the front end spells them.
"""
