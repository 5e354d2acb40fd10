"""The classes that nGraph programs import from here. Shapes and their kin are plain lists."""

from .._node import Function as Function
from .._node import Node as Node
from ..utils.types import Type as Type

Shape = Strides = Coordinate = CoordinateDiff = AxisVector = list
AxisSet = set
