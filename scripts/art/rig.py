"""The humanoid rig of `kit:avatar`, 36 units high with a hat."""

from .color import INK, WHITE, shade
from .model import Model


class Figure:
    """`arm` and `leg` are the left ones, at +X. `finish` mirrors them."""

    def __init__(self, name: str, shoulder: float = 7, hand: float = 12, back: float = 3.5) -> None:
        self._model = Model(name)
        self.hips = self._model.child("hips", (0, 12, 0))
        self.spine = self.hips.child("spine", (0, 14, 0))
        self.head = self.spine.child("head", (0, 23, 0))
        self.arm = self.spine.child("arm_left", (shoulder, 21.5, 0))
        self.leg = self.hips.child("leg_left", (2.6, 12, 0))
        self._right_arm = self.spine.child("arm_right", (-shoulder, 21.5, 0))
        self._right_leg = self.hips.child("leg_right", (-2.6, 12, 0))
        self.arm.child("hand_left", (shoulder, hand, 0))
        self._right_arm.child("hand_right", (-shoulder, hand, 0))
        self.spine.child("back", (0, 19, -back))

    def face(self, skin: int, iris: int, brows: int) -> None:
        """A bare head, from 23 to 32 high, whose front is at 4.5."""
        self.head.box(skin, 4.8, (23, 32), 4.5)
        self.head.pair(WHITE, (1.1, 3.6), (26.6, 28.6), (4.5, 4.65))
        self.head.pair(iris, (1.1, 2.6), (26.6, 28.6), (4.65, 4.8))
        self.head.pair(brows, (0.9, 3.9), (28.9, 29.6), (4.5, 4.9))
        self.head.box(shade(skin, 0.9), 0.7, (25.6, 26.9), (4.5, 5.3))
        self.head.box(0x8A3B34, 1.4, (24.2, 24.8), (4.5, 4.65))

    def belt(self, strap: int, buckle: int) -> None:
        self.hips.box(strap, 5.3, (12.6, 14.4), 3.4)
        self.hips.box(buckle, 1.3, (12.4, 14.6), (3.4, 3.8))

    def boots(self, color: int, cuff: int, height: float) -> None:
        self.leg.box(color, (0.3, 4.9), (0.8, height), 2.5)
        self.leg.box(color, (0.3, 4.9), (0.8, 2.6), (2.5, 3.9))
        self.leg.box(cuff, (0.1, 5.1), (height, height + 1.2), 2.8)
        self.leg.box(INK, (0.2, 5), (0, 0.8), (-2.6, 4))

    def finish(self) -> Model:
        self._right_arm.solids = [solid.mirrored() for solid in self.arm.solids]
        self._right_leg.solids = [solid.mirrored() for solid in self.leg.solids]
        return self._model
