#!/usr/bin/env python3
"""Derives the math library's constants with Sollya, and prints alpaka-frontend/src/lang/math/constants.rs.

    scripts/math-constants.py > alpaka-frontend/src/lang/math/constants.rs

Each polynomial is the minimax one, with coefficients in its float type, of the lowest degree that
meets its bound. It takes a few minutes.
"""

from __future__ import annotations

import struct
import subprocess
from dataclasses import dataclass
from fractions import Fraction
from math import comb, factorial, prod

# The functions below have removable singularities at zero, which the intervals step around.
NEAR_ZERO = "2^-80"


@dataclass(frozen=True)
class Format:
    rust: str
    sollya: str
    width: int
    precision: int
    bias: int


FORMATS = [Format("f32", "SG", 32, 24, 127), Format("f64", "D", 64, 53, 1023)]

# A string is for both types, and a pair for each.
Expression = str | tuple[str, str]


@dataclass(frozen=True)
class Number:
    name: str
    doc: str
    value: Expression
    # With more than one, each holds what those before it leave.
    parts: int = 1


@dataclass(frozen=True)
class Polynomial:
    name: str
    doc: str
    function: Expression
    start: Expression
    end: Expression
    # The most absolute error, where `u` is 2^-precision.
    bound: str


def bernoulli_numbers(count: int) -> list[Fraction]:
    numbers = [Fraction(1)]
    for n in range(1, count):
        numbers.append(-sum(comb(n + 1, k) * numbers[k] for k in range(n)) / (n + 1))
    return numbers


BERNOULLI = bernoulli_numbers(42)
# The terms of a slow series that are summed one by one. Euler and Maclaurin's formula gives the rest.
TERMS = 40


def zeta_less_one(s: int) -> Fraction:
    head = sum(Fraction(1, n**s) for n in range(2, TERMS))
    rest = sum(BERNOULLI[k] * prod(range(s, s + k - 1)) / factorial(k) / TERMS ** (s + k - 1) for k in range(2, 42, 2))
    return head + Fraction(1, (s - 1) * TERMS ** (s - 1)) + Fraction(1, 2 * TERMS**s) + rest


def series(coefficients: list[Fraction]) -> str:
    """A polynomial from its lowest coefficient. Sollya has no gamma function, so it gets long series."""
    return " + ".join(f"({round(value * 2**200)} * 2^-200) * x^{power}" for power, value in enumerate(coefficients))


# The slope of ln Γ at 2 follows from ln Γ(3) = ln 2.
LN_GAMMA_TERMS = [(-1) ** k * zeta_less_one(k) / k for k in range(2, 130)]
STIRLING_TERMS = [BERNOULLI[k] / (k * (k - 1)) for k in range(2, 42, 2)]
ERFC_PIVOT, ERFC_LIMIT = ("2", "4"), ("10.5", "28")
ERFC_ARGUMENTS = [f"({pivot} * (1 + x) / (1 - x))" for pivot in ERFC_PIVOT]
ROOT = "sqrt(x)"
# Rounding the quotient to a quadrant may be off by so much.
QUADRANT = "(1.01 * pi / 4)^2"
LOG_RANGE = "1.001 * ((sqrt(2) - 1) / (sqrt(2) + 1))^2"

NUMBERS = [
    Number("HALF", "1/2.", "1/2"),
    Number("TWO", "2.", "2"),
    Number("THIRD", "1/3, in two parts.", "1/3", 2),
    Number("BIAS", "The exponent's bias.", "bias"),
    Number("ROUNDER", "A sum with this holds the nearest integer in its low bits.", "3 / (4 * u)"),
    Number("ROOT_EPSILON", "Below this, x² vanishes beside 1.", ("2^-12", "2^-27")),
    Number("ROOT_HALF", "√½.", "sqrt(1/2)"),
    Number("LN_TWO", "ln 2, in two parts.", "log(2)", 2),
    Number("LOG2_OF_E", "log₂ e, in two parts.", "1 / log(2)", 2),
    Number("LOG10_OF_E", "log₁₀ e, in two parts.", "1 / log(10)", 2),
    Number("LOG10_OF_TWO", "log₁₀ 2, in two parts.", "log10(2)", 2),
    Number("HALF_PI", "π/2, in three parts.", "pi / 2", 3),
    Number("TWO_OVER_PI", "2/π.", "2 / pi"),
    Number("WORD_UNIT", "2 to the minus the type's width.", "2^-width"),
    Number("EXP_OVERFLOW", "e^x overflows here, and x / ln 2 still rounds to the bias plus one.", ("89", "710")),
    Number("EXP_LIMIT", "e^x is 0 or infinite well within this, and two powers of two still reach it.", ("120", "800")),
    Number("TANH_SMALL", "Where `TANH` ends.", "5/8"),
    Number("TANH_LIMIT", "tanh rounds to 1 from here on.", "20"),
    Number("HUGE_ANGLE", "From here on, three parts of π/2 do not reduce an angle well enough.", ("2^17", "2^30")),
    Number("HYPOT_LARGE", "Squares of numbers between this and its inverse are safe.", "2^floor(0.4 * bias)"),
    Number("HYPOT_SCALE", "Brings any other number between those.", "2^floor(0.7 * bias)"),
    Number("ERFC_PIVOT", "The k of `ERFC`.", ERFC_PIVOT),
    Number("ERFC_LIMIT", "erfc underflows before this.", ERFC_LIMIT),
    Number("LN_GAMMA_SLOPE", "The slope of ln Γ at 2, in two parts.", f"log(2) - {round(sum(LN_GAMMA_TERMS) * 2**200)} * 2^-200", 2),
    Number("LN_GAMMA_BEND", "Half its second derivative there, in two parts.", "(pi^2 / 6 - 1) / 2", 2),
    Number("STIRLING_START", "Where `STIRLING` takes over from `LN_GAMMA`.", "15/2"),
    Number("STIRLING_OFFSET", "(ln 2π - 1) / 2, in two parts.", "(log(2 * pi) - 1) / 2", 2),
]

POLYNOMIALS = [
    Polynomial("EXP", "(e^x - 1 - x) / x², for |x| ≤ ln 2 / 2.", "(expm1(x) - x) / x^2", "-0.347", "0.3471", "1.5 * u"),
    Polynomial("LN", "(ln(1 + x) - x) / x², from √½ - 1 to √2 - 1.", "(log1p(x) - x) / x^2", "-0.293", "0.4143", "u / 2"),
    Polynomial("LN_REST", "(atanh s - s - s³/3) / s⁵, in s².", f"(atanh({ROOT}) - {ROOT} - {ROOT}^3 / 3) / {ROOT}^5", NEAR_ZERO, LOG_RANGE, "u / 3"),
    Polynomial("SIN", "(sin x - x) / x³, in x², for |x| ≤ π/4.", f"(sin({ROOT}) - {ROOT}) / {ROOT}^3", NEAR_ZERO, QUADRANT, "u / 4"),
    Polynomial("COS", "(cos x - 1 + x²/2) / x⁴, in x², for |x| ≤ π/4.", f"(cos({ROOT}) - 1 + x / 2) / x^2", NEAR_ZERO, QUADRANT, "u / 4"),
    Polynomial("ASIN", "(asin x - x) / x³, in x², for |x| ≤ 1/2.", f"(asin({ROOT}) - {ROOT}) / {ROOT}^3", NEAR_ZERO, "1/4", "u / 2"),
    Polynomial("ATAN", "(atan x - x) / x³, in x², for |x| ≤ 1.", f"(atan({ROOT}) - {ROOT}) / {ROOT}^3", NEAR_ZERO, "1", "u / 3"),
    Polynomial("SINH", "(sinh x - x) / x³, in x², for |x| ≤ 1.", f"(sinh({ROOT}) - {ROOT}) / {ROOT}^3", NEAR_ZERO, "1", "u / 2"),
    Polynomial("TANH", "(tanh x - x) / x³, in x², for |x| ≤ 5/8.", f"(tanh({ROOT}) - {ROOT}) / {ROOT}^3", NEAR_ZERO, "25/64", "u"),
    Polynomial("TANH_FAR", "(tanh x - 1) / y, in y = e^(-2x), for x ≥ 5/8.", "-2 / (1 + x)", "0", "0.2866", "2 * u"),
    Polynomial("INVERSE_CBRT", "A first guess at x^(-1/3), from √½ / 2 to 2√2.", "x^(-1/3)", "0.35", "2.83", "3e-3"),
    Polynomial("ERF", "erf x / x - 1, in x², for |x| ≤ 1.", f"erf({ROOT}) / {ROOT} - 1", NEAR_ZERO, "1", "u / 3"),
    Polynomial(
        "ERFC",
        "(1 + 2x) e^(x²) erfc x - 1, in (x - k) / (x + k), for x ≥ 0.",
        tuple(f"(1 + 2 * {a}) * exp({a}^2) * erfc({a}) - 1" for a in ERFC_ARGUMENTS),
        "-1",
        tuple(f"({limit} - {pivot}) / ({limit} + {pivot})" for pivot, limit in zip(ERFC_PIVOT, ERFC_LIMIT)),
        "u / 2",
    ),
    Polynomial("LN_GAMMA", "What ln Γ(2 + x) has beyond its slope and bend, over x³, for |x| ≤ 1/2.", series(LN_GAMMA_TERMS[1:60]), "-1/2", "1/2", "u / 4"),
    Polynomial("STIRLING", "x times what ln Γ(x) has beyond Stirling's formula, in 1 / x².", series(STIRLING_TERMS), "0", "4/225", "u / 4"),
]

# Zeros before the bits of 2/π, so that the window of the least huge angle starts within the table.
LEADING_ZEROS = {"f32": 8, "f64": 24}


def sollya(form: Format, program: str) -> list[str]:
    start = f"verbosity = 0!; prec = 600!; u = 2^-{form.precision}; bias = {form.bias}; width = {form.width};"
    done = subprocess.run(["sollya", "--warnonstderr"], input=f"{start} {program} quit;", capture_output=True, text=True, check=True)
    return done.stdout.split()


def pick(expression: Expression, form: Format) -> str:
    return expression if isinstance(expression, str) else expression[FORMATS.index(form)]


def literal(form: Format, text: str) -> str:
    """The shortest decimal that reads back as the same float."""
    value = float(text)
    if form.rust == "f64":
        return repr(value)
    candidates = (float(f"{value:.{digits}e}") for digits in range(9))
    return repr(next(short for short in candidates if struct.pack("f", short) == struct.pack("f", value)))


def parts_of(number: Number, form: Format) -> str:
    step = f"part = round(rest, {form.sollya}, RN); print(part); rest = rest - part;"
    parts = [literal(form, part) for part in sollya(form, f"rest = {pick(number.value, form)}; {step * number.parts}")]
    return parts[0] if number.parts == 1 else f"({', '.join(parts)})"


def fit(polynomial: Polynomial, form: Format) -> str:
    function, start, end = (pick(part, form) for part in (polynomial.function, polynomial.start, polynomial.end))
    error, *coefficients = sollya(
        form,
        f"""f = {function}; span = [{start}; {end}]; most = {polynomial.bound};
        n = 0; worst = 1;
        while worst > most do {{
            n = n + 1;
            if n > 30 then quit;
            p = fpminimax(f, n, [|{form.sollya}...|], span, absolute);
            worst = dirtyinfnorm(p - f, span);
        }};
        print(round(log2(worst), D, RN));
        for i from n to 0 by -1 do print(coeff(p, i));""",
    )
    if float(error) >= 0:
        raise ValueError(f"Sollya did not fit {polynomial.name} for {form.rust}")
    return f"&[{', '.join(literal(form, coefficient) for coefficient in coefficients)}]; // within 2^{float(error):.1f}"


def two_over_pi(form: Format) -> str:
    """Enough words for a window of three to start at any bit that an exponent asks for."""
    zeros = LEADING_ZEROS[form.rust]
    words = (form.bias - form.precision + zeros) // form.width + 4
    step = f"rest = rest * 2^{form.width // 2}; half = floor(rest); print(half); rest = rest - half;"
    halves = sollya(form, f"prec = 2000!; rest = round(2 / pi, 1900, RN) * 2^-{zeros}; {step * 2 * words}")
    return ", ".join(f"0x{int(high):0{form.width // 8}X}_{int(low):0{form.width // 8}X}" for high, low in zip(halves[::2], halves[1::2]))


def type_of(number: Number) -> str:
    return "Self" if number.parts == 1 else f"({', '.join(['Self'] * number.parts)})"


def main() -> None:
    lines = [
        "//! Written by `scripts/math-constants.py`. Change that, and not this.",
        "",
        "#![allow(clippy::approx_constant, reason = \"each is derived, with the parts that follow it\")]",
        "",
        "use crate::lang::Float;",
        "",
        "/// A float with the library's constants. Polynomials have their highest coefficient first.",
        "pub trait Real: Float {",
        "/// The bits of a significand, with the hidden one.",
        "const PRECISION: u32;",
        "/// How many zeros come before the bits of 2/π.",
        "const LEADING_ZEROS: u32;",
        "/// Those zeros and bits.",
        "const TWO_OVER_PI_BITS: &'static [Self::Bits];",
        *(f"/// {number.doc}\nconst {number.name}: {type_of(number)};" for number in NUMBERS),
        *(f"/// {polynomial.doc}\nconst {polynomial.name}: &'static [Self];" for polynomial in POLYNOMIALS),
        "}",
    ]
    for form in FORMATS:
        lines += [
            f"\nimpl Real for {form.rust} {{",
            f"const PRECISION: u32 = {form.precision};",
            f"const LEADING_ZEROS: u32 = {LEADING_ZEROS[form.rust]};",
            f"const TWO_OVER_PI_BITS: &'static [u{form.width}] = &[{two_over_pi(form)}];",
            *(f"const {number.name}: {type_of(number)} = {parts_of(number, form)};" for number in NUMBERS),
            *(f"const {polynomial.name}: &'static [Self] = {fit(polynomial, form)}" for polynomial in POLYNOMIALS),
            "}",
        ]
    subprocess.run(["rustfmt", "--edition", "2024"], input="\n".join(lines) + "\n", text=True, check=True)


if __name__ == "__main__":
    main()
