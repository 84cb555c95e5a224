/** The bones of the humanoid rig that the viewer turns. */
export const LIMBS = ["spine", "head", "arm_left", "arm_right", "leg_left", "leg_right"] as const;

export type Limb = (typeof LIMBS)[number];

export const HANDS: readonly string[] = ["hand_left", "hand_right"];
