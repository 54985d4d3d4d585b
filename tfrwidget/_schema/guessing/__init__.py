"""Guesses at the dtype and shape of values that do not state them.

`column` is the entry point. It asks `siblings`, which finds sizes in other features, and then
`content`, which judges the values alone with `dtypes` and `layout`.
"""
