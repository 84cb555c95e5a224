//! The weights that each chunk starts with, in eighths of a bit. They are part of the format, and `docs/dense.md` says
//! how they were fitted.

/// That a row is as plain as those around it.
pub const PLAIN_ROW: i8 = 34;

/// That a cell is like its nine neighbours, where they are all alike.
pub const PLAIN_CELL: i8 = 49;

/// For the first guess and for later ones, by which of west, north, down and the three cells between them agree.
#[rustfmt::skip]
pub const BEHIND: [[i8; 64]; 2] = [
    [
        0, -1, 0, 6, 0, 7, 5, 5,
        0, -4, 0, 9, 0, 6, 4, 8,
        0, -10, 0, 1, 0, 6, 0, 4,
        0, -4, 0, 8, 0, 10, -2, 17,
        0, 10, 0, 1, 0, 0, 0, 5,
        0, 5, 0, 5, 0, -2, 5, 13,
        0, -1, 0, -7, 0, -3, -1, 7,
        0, -5, 0, -1, 0, -5, -6, 11,
    ],
    [
        3, 14, 7, 0, 3, 0, 0, 0,
        11, 16, 7, 0, 21, 0, 0, 0,
        2, 9, 14, 0, 6, 0, 0, 0,
        20, 8, 14, 0, 26, 12, 0, 0,
        -1, 16, -6, 0, 3, 0, 0, 0,
        20, 15, 4, 0, 24, 0, 5, 0,
        7, 13, 4, 0, 2, 0, 12, 0,
        9, 4, 2, 5, 14, 12, 10, 0,
    ],
];

/// Likewise, by which of west, north, down and the three cells ahead agree.
#[rustfmt::skip]
pub const AHEAD: [[i8; 64]; 2] = [
    [
        0, -13, 0, -10, 0, -10, -9, -8,
        0, 4, 0, 5, 0, 6, -1, 7,
        0, -2, 0, -2, 0, 1, -6, -1,
        0, -11, 0, 8, 0, 3, -4, 14,
        0, -3, 0, 0, 0, -6, 2, 6,
        0, 10, 0, 9, 0, 7, 6, 14,
        0, 2, 0, 0, 0, 5, 6, 12,
        0, 4, 0, 12, 0, 13, 13, 26,
    ],
    [
        -1, 3, -8, 0, 1, -7, 0, 0,
        6, 8, 5, 0, 23, 7, 0, 0,
        4, 5, 2, 0, 4, -7, 0, 0,
        8, 8, 15, 4, 12, 1, 9, 0,
        3, 12, 1, 0, 5, 1, 0, 0,
        18, 22, 7, 0, 23, 8, 1, 0,
        13, 13, 7, 0, 9, 4, 0, 0,
        19, 23, 17, 2, 22, 16, 16, 0,
    ],
];
