"""Formulas that were written after the trainer's constants were fixed, each with its modes."""

from energy import Energy

UNSEEN: list[tuple[Energy, list[tuple[float, float]]]] = [
    (Energy("curved: a cubic", "x^2/2 + 8*(y - x^3/4 + x)^2", scale=(3, 2), reach=30), []),
    (Energy("curved: a horseshoe", "((hypot(x,y)-4)/0.25)^2/2 + (y-4)^2/8"), []),
    (
        Energy(
            "heavy: Student's t, slanted", "2*log(1 + (x^2 + 9*(y-x)^2)/2)", scale=(1, 1), reach=1e4
        ),
        [],
    ),
    (
        Energy(
            "heavy: Cauchy by Gaussian", "log(1+x^2) + (y-tanh(x))^2*2", scale=(1, 1), reach=1e6
        ),
        [],
    ),
    (
        Energy(
            "apart: 95 to 5",
            "-log(0.95*exp(-((x+7)^2+(y-2)^2)/2) + 0.2*exp(-2*((x-11)^2+(y+6)^2)))",
        ),
        [(-7, 2), (11, -6)],
    ),
    (
        Energy(
            "apart: three in a row",
            "-log(exp(-(x+9)^2-y^2) + 3*exp(-x^2-(y-1)^2) + 0.5*exp(-(x-10)^2-(y+1)^2/4))",
        ),
        [(-9, 0), (0, 1), (10, -1)],
    ),
    (
        Energy(
            "apart: four unequal",
            "-log(4*exp(-(x-5)^2-(y-4)^2) + 3*exp(-(x+5)^2-(y-6)^2)"
            " + 2*exp(-(x+4)^2-(y+5)^2) + exp(-(x-6)^2-(y+4)^2))",
        ),
        [(5, 4), (-5, 6), (-4, -5), (6, -4)],
    ),
    (Energy("hollow: a square frame", "((max(abs(x),abs(y))-2)/0.25)^2/2"), []),
    (
        Energy(
            "narrow: a slanted needle", "(x+2*y)^2/2 + ((2*x-y)/0.03)^2/2", scale=(1, 1), reach=4
        ),
        [],
    ),
    (
        Energy(
            "shifted: pressure and strain",
            "((x-1013)/4)^2/2 + ((y-0.0012)/0.00003 - sin((x-1013)/3))^2*2 - 4000",
            centre=(1013, 0.0012),
            scale=(10, 1e-4),
        ),
        [],
    ),
    (Energy("kinked: a V", "abs(x) + 3*abs(y - abs(x))", scale=(3, 3)), []),
    (Energy("bounded: a triangle", "-log(x) - 2*log(y) - log(1-x-y)", (0.5, 0.5), (1, 1), 0.5), []),
]
