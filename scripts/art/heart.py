"""The icon that both games use for health."""

HEART = """
    ..RRR....RRR..
    .RPPRR..RRRRR.
    RPWPRRRRRRRRRr
    RPPRRRRRRRRRRr
    RRRRRRRRRRRRRr
    RRRRRRRRRRRRrr
    .RRRRRRRRRRrr.
    ..RRRRRRRRrr..
    ...RRRRRRrr...
    ....RRRRrr....
    .....RRrr.....
    ......rr......
"""
