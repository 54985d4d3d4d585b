"""The texts of errors, a module for each library. Each maps explainers to regular expressions.

In a pattern, <name> is a word, <#name> a number, <[name> a shape and <*name> a feature's key. Each
becomes the explainer's argument of that name. A group named is_... becomes True, and one named
..._text is passed on as it is. Spaces are single, and case does not count.
"""
