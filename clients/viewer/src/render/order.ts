/** The order in which see-through things are drawn. Water is at 0, and would be laid over whatever came before it. */
export const ORDER = { shadows: -1, nodes: 1, effects: 2, throughWalls: 3 } as const;
