"""The glTF material formulas and their integrals, in numpy alone.

A scalar is a number or an array. A vector or colour is an array whose *first* axis has length 3,
so that a scalar per point, shape (N,), multiplies a colour per point, shape (3, N), as it does on
paper. A constant vector has shape (3, 1). Results keep the precision of their arguments.
"""
