// Errors in ulp, against the C library in the next wider type: double for f32, and long double for f64.

#include <complex.h>
#include <float.h>
#include <stddef.h>
#include <string.h>
#include <tgmath.h>

int reference_precision(void) { return LDBL_MANT_DIG; }

#define rsqrt(x) (1 / sqrt(x))
#define UNARY(X) \
    X(exp, exp(x)) X(exp2, exp2(x)) X(exp_m1, expm1(x)) X(ln, log(x)) X(log2, log2(x)) X(log10, log10(x)) \
    X(ln_1p, log1p(x)) X(sqrt, sqrt(x)) X(cbrt, cbrt(x)) X(rsqrt, rsqrt(x)) X(sin, sin(x)) X(cos, cos(x)) \
    X(tan, tan(x)) X(asin, asin(x)) X(acos, acos(x)) X(atan, atan(x)) X(sinh, sinh(x)) X(cosh, cosh(x)) \
    X(tanh, tanh(x)) X(asinh, asinh(x)) X(acosh, acosh(x)) X(atanh, atanh(x)) X(erf, erf(x)) X(erfc, erfc(x)) \
    X(gamma, tgamma(x)) X(ln_gamma, lgamma(x))
#define BINARY(X) \
    X(powf, pow(x, y)) X(powi, pow(x, y)) X(hypot, hypot(x, y)) X(atan2, atan2(x, y)) X(rem, fmod(x, y)) \
    X(remainder, remainder(x, y))

// Infinity counts as the float after the largest. A wrong sign or NaN is an infinite error, and so is any
// error in an exact zero or infinity.
#define ERROR(Wide, name, TYPE, beyond) \
    static double name(Wide exact, Wide got) { \
        if (isnan(exact) || isnan(got)) return isnan(exact) && isnan(got) ? 0 : INFINITY; \
        if (!signbit(exact) != !signbit(got)) return INFINITY; \
        if (exact == 0 || isinf(exact)) return exact == got ? 0 : INFINITY; \
        exact = fabs(exact) < beyond ? fabs(exact) : beyond; \
        got = fabs(got) < beyond ? fabs(got) : beyond; \
        int exponent = exact < TYPE##_MIN ? TYPE##_MIN_EXP - 1 : ilogb(exact < TYPE##_MAX ? exact : TYPE##_MAX); \
        return scalbn(fabs(exact - got), TYPE##_MANT_DIG - 1 - exponent); \
    }
ERROR(double, error_f32, FLT, 0x1p128)
ERROR(long double, error_f64, DBL, 0x1p1024L)

// ln_gamma has zeros below -2, near which its error is in ulp of 1. This is what to add for that.
static int away_from_zero(const char* name, double x, double exact) {
    return x < -2 && fabs(exact) < 1 && !strcmp(name, "ln_gamma") ? (exact < 0 ? -1 : 1) : 0;
}

#define MEASURE(function, exact) \
    if (!strcmp(name, #function)) { \
        for (size_t i = 0; i < len; i++) { \
            Wide x = xs[i], y = ys[i]; \
            (void)y; \
            Wide value = exact, beside = away_from_zero(#function, x, value); \
            errors[i] = beside ? error(value + beside, got[i] + beside) : error(value, got[i]); \
        } \
        return 1; \
    }

// Each gives whether it knows the function.
int errors_f32(const char* name, const float* xs, const double* ys, const float* got, double* errors, size_t len) {
    typedef double Wide;
    double (*const error)(Wide, Wide) = error_f32;
    UNARY(MEASURE) BINARY(MEASURE)
    return 0;
}

int errors_f64(const char* name, const double* xs, const double* ys, const double* got, double* errors, size_t len) {
    typedef long double Wide;
    double (*const error)(Wide, Wide) = error_f64;
    UNARY(MEASURE) BINARY(MEASURE)
    return 0;
}

#define COMPLEX(function, exact) \
    if (!strcmp(name, #function)) { \
        long double complex result = exact; \
        parts[0] = creal(result); \
        parts[1] = cimag(result); \
        return 1; \
    }

// Replaces a complex number by a function of it, and of `other` if the function takes two.
int complex_reference(const char* name, double parts[2], const double other[2]) {
    long double complex z = CMPLXL(parts[0], parts[1]), w = CMPLXL(other[0], other[1]);
    COMPLEX(fdiv, z / w) COMPLEX(powc, exp(w * log(z)))
    COMPLEX(exp, exp(z)) COMPLEX(exp2, exp(z * log(2.0L))) COMPLEX(ln, log(z)) COMPLEX(log2, log(z) / log(2.0L))
    COMPLEX(log10, log(z) / log(10.0L)) COMPLEX(sqrt, sqrt(z)) COMPLEX(cbrt, exp(log(z) / 3)) COMPLEX(finv, 1 / z)
    COMPLEX(sin, sin(z)) COMPLEX(cos, cos(z)) COMPLEX(tan, tan(z)) COMPLEX(asin, asin(z)) COMPLEX(acos, acos(z))
    COMPLEX(atan, atan(z)) COMPLEX(sinh, sinh(z)) COMPLEX(cosh, cosh(z)) COMPLEX(tanh, tanh(z))
    COMPLEX(asinh, asinh(z)) COMPLEX(acosh, acosh(z)) COMPLEX(atanh, atanh(z))
    return 0;
}
