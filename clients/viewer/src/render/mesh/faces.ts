// The axes of a cell's six faces, by their numbers in the protocol.

/** The two axes that lie in each face. */
export const U_AXIS = [2, 2, 0, 0, 0, 0] as const;
export const V_AXIS = [1, 1, 2, 2, 1, 1] as const;

/** A face's corners are numbered in this order of u and v. */
export const CORNER_U = [0, 1, 1, 0] as const;
export const CORNER_V = [0, 0, 1, 1] as const;

/** A bit for each face whose corners, in that order, run clockwise as seen from outside. */
export const CLOCKWISE = 0b011010;

export const DOWN = 2;
export const UP = 3;

/** Stands for the face of a quad that lies along no axis, as a plant's does. */
export const SLANTED = 6;

export const ALL_FACES = 0b111111;
