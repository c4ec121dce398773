//! Written by `scripts/math-constants.py`. Change that, and not this.

#![allow(
    clippy::approx_constant,
    reason = "each is derived, with the parts that follow it"
)]

use crate::lang::Float;

/// A float with the library's constants. Polynomials have their highest coefficient first.
pub trait Real: Float {
    /// The bits of a significand, with the hidden one.
    const PRECISION: u32;
    /// How many zeros come before the bits of 2/π.
    const LEADING_ZEROS: u32;
    /// Those zeros and bits.
    const TWO_OVER_PI_BITS: &'static [Self::Bits];
    /// 1/2.
    const HALF: Self;
    /// 2.
    const TWO: Self;
    /// 1/3, in two parts.
    const THIRD: (Self, Self);
    /// The exponent's bias.
    const BIAS: Self;
    /// A sum with this holds the nearest integer in its low bits.
    const ROUNDER: Self;
    /// Below this, x² vanishes beside 1.
    const ROOT_EPSILON: Self;
    /// √½.
    const ROOT_HALF: Self;
    /// ln 2, in two parts.
    const LN_TWO: (Self, Self);
    /// log₂ e, in two parts.
    const LOG2_OF_E: (Self, Self);
    /// log₁₀ e, in two parts.
    const LOG10_OF_E: (Self, Self);
    /// log₁₀ 2, in two parts.
    const LOG10_OF_TWO: (Self, Self);
    /// π/2, in three parts.
    const HALF_PI: (Self, Self, Self);
    /// 2/π.
    const TWO_OVER_PI: Self;
    /// 2 to the minus the type's width.
    const WORD_UNIT: Self;
    /// e^x overflows here, and x / ln 2 still rounds to the bias plus one.
    const EXP_OVERFLOW: Self;
    /// e^x is 0 or infinite well within this, and two powers of two still reach it.
    const EXP_LIMIT: Self;
    /// Where `TANH` ends.
    const TANH_SMALL: Self;
    /// tanh rounds to 1 from here on.
    const TANH_LIMIT: Self;
    /// From here on, three parts of π/2 do not reduce an angle well enough.
    const HUGE_ANGLE: Self;
    /// Squares of numbers between this and its inverse are safe.
    const HYPOT_LARGE: Self;
    /// Brings any other number between those.
    const HYPOT_SCALE: Self;
    /// The k of `ERFC`.
    const ERFC_PIVOT: Self;
    /// erfc underflows before this.
    const ERFC_LIMIT: Self;
    /// The slope of ln Γ at 2, in two parts.
    const LN_GAMMA_SLOPE: (Self, Self);
    /// Half its second derivative there, in two parts.
    const LN_GAMMA_BEND: (Self, Self);
    /// Where `STIRLING` takes over from `LN_GAMMA`.
    const STIRLING_START: Self;
    /// (ln 2π - 1) / 2, in two parts.
    const STIRLING_OFFSET: (Self, Self);
    /// (e^x - 1 - x) / x², for |x| ≤ ln 2 / 2.
    const EXP: &'static [Self];
    /// (ln(1 + x) - x) / x², from √½ - 1 to √2 - 1.
    const LN: &'static [Self];
    /// (atanh s - s - s³/3) / s⁵, in s².
    const LN_REST: &'static [Self];
    /// (sin x - x) / x³, in x², for |x| ≤ π/4.
    const SIN: &'static [Self];
    /// (cos x - 1 + x²/2) / x⁴, in x², for |x| ≤ π/4.
    const COS: &'static [Self];
    /// (asin x - x) / x³, in x², for |x| ≤ 1/2.
    const ASIN: &'static [Self];
    /// (atan x - x) / x³, in x², for |x| ≤ 1.
    const ATAN: &'static [Self];
    /// (sinh x - x) / x³, in x², for |x| ≤ 1.
    const SINH: &'static [Self];
    /// (tanh x - x) / x³, in x², for |x| ≤ 5/8.
    const TANH: &'static [Self];
    /// (tanh x - 1) / y, in y = e^(-2x), for x ≥ 5/8.
    const TANH_FAR: &'static [Self];
    /// A first guess at x^(-1/3), from √½ / 2 to 2√2.
    const INVERSE_CBRT: &'static [Self];
    /// erf x / x - 1, in x², for |x| ≤ 1.
    const ERF: &'static [Self];
    /// (1 + 2x) e^(x²) erfc x - 1, in (x - k) / (x + k), for x ≥ 0.
    const ERFC: &'static [Self];
    /// What ln Γ(2 + x) has beyond its slope and bend, over x³, for |x| ≤ 1/2.
    const LN_GAMMA: &'static [Self];
    /// x times what ln Γ(x) has beyond Stirling's formula, in 1 / x².
    const STIRLING: &'static [Self];
}

impl Real for f32 {
    const PRECISION: u32 = 24;
    const LEADING_ZEROS: u32 = 8;
    const TWO_OVER_PI_BITS: &'static [u32] = &[
        0x00A2_F983,
        0x6E4E_4415,
        0x29FC_2757,
        0xD1F5_34DD,
        0xC0DB_6295,
        0x993C_4390,
        0x41FE_5163,
    ];
    const HALF: Self = 0.5;
    const TWO: Self = 2.0;
    const THIRD: (Self, Self) = (0.33333334, -9.934108e-09);
    const BIAS: Self = 127.0;
    const ROUNDER: Self = 12582912.0;
    const ROOT_EPSILON: Self = 0.00024414062;
    const ROOT_HALF: Self = 0.70710677;
    const LN_TWO: (Self, Self) = (0.6931472, -1.9046542e-09);
    const LOG2_OF_E: (Self, Self) = (1.442695, 1.925963e-08);
    const LOG10_OF_E: (Self, Self) = (0.4342945, -1.010305e-08);
    const LOG10_OF_TWO: (Self, Self) = (0.30103, -1.4320989e-08);
    const HALF_PI: (Self, Self, Self) = (1.5707964, -4.371139e-08, -1.7151245e-15);
    const TWO_OVER_PI: Self = 0.63661975;
    const WORD_UNIT: Self = 2.3283064e-10;
    const EXP_OVERFLOW: Self = 89.0;
    const EXP_LIMIT: Self = 120.0;
    const TANH_SMALL: Self = 0.625;
    const TANH_LIMIT: Self = 20.0;
    const HUGE_ANGLE: Self = 131072.0;
    const HYPOT_LARGE: Self = 1125899900000000.0;
    const HYPOT_SCALE: Self = 3.0948501e+26;
    const ERFC_PIVOT: Self = 2.0;
    const ERFC_LIMIT: Self = 10.5;
    const LN_GAMMA_SLOPE: (Self, Self) = (0.42278433, 6.637774e-09);
    const LN_GAMMA_BEND: (Self, Self) = (0.32246703, 4.3294173e-09);
    const STIRLING_START: Self = 7.5;
    const STIRLING_OFFSET: (Self, Self) = (0.41893855, -1.4168145e-08);
    const EXP: &'static [Self] = &[0.001393581, 0.008363282, 0.04166646, 0.16666576, 0.5]; // within 2^-23.9
    const LN: &'static [Self] = &[
        0.07086391,
        -0.11738148,
        0.11769955,
        -0.12388413,
        0.14233544,
        -0.16669357,
        0.20001459,
        -0.24999979,
        0.33333322,
        -0.5,
    ]; // within 2^-27.8
    const LN_REST: &'static [Self] = &[0.09436184, 0.11108779, 0.14285672, 0.2]; // within 2^-28.3
    const SIN: &'static [Self] = &[2.907365e-06, -0.00019860195, 0.008333395, -0.16666667]; // within 2^-27.6
    const COS: &'static [Self] = &[2.4540059e-05, -0.0013888257, 0.041666664]; // within 2^-28.6
    const ASIN: &'static [Self] = &[
        0.034515806,
        0.016596848,
        0.031234162,
        0.044585444,
        0.07500153,
        0.16666666,
    ]; // within 2^-26.6
    const ATAN: &'static [Self] = &[
        -0.002476516,
        0.013860541,
        -0.03643303,
        0.06296261,
        -0.086774774,
        0.11038583,
        -0.1427907,
        0.19999751,
        -0.3333333,
    ]; // within 2^-25.6
    const SINH: &'static [Self] = &[2.7591075e-06, 0.00019846359, 0.008333298, 0.16666667]; // within 2^-27.6
    const TANH: &'static [Self] = &[
        -0.0061026514,
        0.021000803,
        -0.053851344,
        0.13332765,
        -0.33333328,
    ]; // within 2^-24.3
    const TANH_FAR: &'static [Self] = &[
        -0.8193575, 1.6256676, -1.9356202, 1.994167, -1.9997517, 1.9999964, -2.0,
    ]; // within 2^-25.9
    const INVERSE_CBRT: &'static [Self] = &[
        0.02923917,
        -0.31323847,
        1.3650419,
        -3.1263115,
        4.0856795,
        -3.1873858,
        2.1477733,
    ]; // within 2^-9.4
    const ERF: &'static [Self] = &[
        7.9241305e-05,
        -0.0008031836,
        0.0051908446,
        -0.026855174,
        0.11283619,
        -0.3761263,
        0.12837917,
    ]; // within 2^-29.5
    const ERFC: &'static [Self] = &[
        -0.0003926849,
        -0.0012185278,
        0.0013089791,
        0.008621165,
        -0.008059576,
        -0.054201093,
        0.16405547,
        -0.16603178,
        -0.09276399,
        0.2769784,
    ]; // within 2^-25.2
    const LN_GAMMA: &'static [Self] = &[
        0.000113730464,
        -0.00024571366,
        0.00050649093,
        -0.0011896059,
        0.0028907768,
        -0.007385656,
        0.020580802,
        -0.0673523,
    ]; // within 2^-28.5
    const STIRLING: &'static [Self] = &[0.00080443145, -0.002778258, 0.083333336]; // within 2^-28.6
}

impl Real for f64 {
    const PRECISION: u32 = 53;
    const LEADING_ZEROS: u32 = 24;
    const TWO_OVER_PI_BITS: &'static [u64] = &[
        0x000000A2_F9836E4E,
        0x441529FC_2757D1F5,
        0x34DDC0DB_6295993C,
        0x439041FE_5163ABDE,
        0xBBC561B7_246E3A42,
        0x4DD2E006_492EEA09,
        0xD1921CFE_1DEB1CB1,
        0x29A73EE8_8235F52E,
        0xBB4484E9_9C7026B4,
        0x5F7E4139_91D63983,
        0x5339F49C_845F8BBD,
        0xF9283B1F_F897FFDE,
        0x05980FEF_2F118B5A,
        0x0A6D1F6D_367ECF27,
        0xCB09B74F_463F669E,
        0x5FEA2D75_27BAC7EB,
        0xE5F17B3D_0739F78A,
        0x5292EA6B_FB5FB11F,
        0x8D5D0856_033046FC,
    ];
    const HALF: Self = 0.5;
    const TWO: Self = 2.0;
    const THIRD: (Self, Self) = (0.3333333333333333, 1.850371707708594e-17);
    const BIAS: Self = 1023.0;
    const ROUNDER: Self = 6755399441055744.0;
    const ROOT_EPSILON: Self = 7.450580596923828e-09;
    const ROOT_HALF: Self = 0.7071067811865476;
    const LN_TWO: (Self, Self) = (0.6931471805599453, 2.3190468138462996e-17);
    const LOG2_OF_E: (Self, Self) = (1.4426950408889634, 2.0355273740931033e-17);
    const LOG10_OF_E: (Self, Self) = (0.4342944819032518, 1.098319650216765e-17);
    const LOG10_OF_TWO: (Self, Self) = (0.3010299956639812, -2.8037281277851704e-18);
    const HALF_PI: (Self, Self, Self) = (
        1.5707963267948966,
        6.123233995736766e-17,
        -1.4973849048591698e-33,
    );
    const TWO_OVER_PI: Self = 0.6366197723675814;
    const WORD_UNIT: Self = 5.421010862427522e-20;
    const EXP_OVERFLOW: Self = 710.0;
    const EXP_LIMIT: Self = 800.0;
    const TANH_SMALL: Self = 0.625;
    const TANH_LIMIT: Self = 20.0;
    const HUGE_ANGLE: Self = 1073741824.0;
    const HYPOT_LARGE: Self = 1.3221119375804972e+123;
    const HYPOT_SCALE: Self = 3.447282664438742e+215;
    const ERFC_PIVOT: Self = 4.0;
    const ERFC_LIMIT: Self = 28.0;
    const LN_GAMMA_SLOPE: (Self, Self) = (0.42278433509846713, 4.942915152430645e-18);
    const LN_GAMMA_BEND: (Self, Self) = (0.3224670334241132, 1.520336175199238e-17);
    const STIRLING_START: Self = 7.5;
    const STIRLING_OFFSET: (Self, Self) = (0.4189385332046727, 1.6728209650585413e-17);
    const EXP: &'static [Self] = &[
        2.5110576782760087e-08,
        2.7620350896127823e-07,
        2.755724138229035e-06,
        2.4801520681987847e-05,
        0.00019841269886946498,
        0.0013888888917680596,
        0.008333333333322316,
        0.04166666666662286,
        0.16666666666666674,
        0.5000000000000001,
    ]; // within 2^-53.0
    const LN: &'static [Self] = &[
        0.027684362329128402,
        -0.061025141008287216,
        0.06443307728971648,
        -0.056132706816448066,
        0.05675158921133451,
        -0.06210808929846646,
        0.06684779319536113,
        -0.07147772716976163,
        0.07691427167385112,
        -0.08333029304830808,
        0.09090933094460746,
        -0.10000010386718783,
        0.11111110765457627,
        -0.1249999980738152,
        0.14285714287986548,
        -0.16666666668387803,
        0.1999999999999487,
        -0.24999999999994715,
        0.33333333333333337,
        -0.5,
    ]; // within 2^-54.1
    const LN_REST: &'static [Self] = &[
        0.057947016775711686,
        0.058605225033422914,
        0.06667074453535944,
        0.07692304876958793,
        0.09090909078345656,
        0.1111111111138223,
        0.14285714285713166,
        0.2,
    ]; // within 2^-56.3
    const SIN: &'static [Self] = &[
        1.5916623088587382e-10,
        -2.5051115019585633e-08,
        2.7557316053647183e-06,
        -0.0001984126983677757,
        0.008333333333331139,
        -0.16666666666666666,
    ]; // within 2^-55.2
    const COS: &'static [Self] = &[
        -1.1380046597793353e-11,
        2.0876107309533113e-09,
        -2.7557317062287064e-07,
        2.4801587298285482e-05,
        -0.0013888888888886964,
        0.041666666666666664,
    ]; // within 2^-58.6
    const ASIN: &'static [Self] = &[
        0.029058484086318063,
        -0.01530603721778815,
        0.017701449078212025,
        0.005343024969831911,
        0.010350533446330155,
        0.011474729571499535,
        0.013971691376211752,
        0.017352358601509174,
        0.022372174502858336,
        0.030381944095536736,
        0.04464285714699303,
        0.07499999999998022,
        0.16666666666666669,
    ]; // within 2^-55.6
    const ATAN: &'static [Self] = &[
        1.9104460149618467e-05,
        -0.00020989366006079387,
        0.0010931870167799548,
        -0.00361269825536511,
        0.008582699582134617,
        -0.015818029687062325,
        0.023976369439735506,
        -0.03148757276094316,
        0.03761646474613918,
        -0.042657687608899666,
        0.04739597834100214,
        -0.052584529578186885,
        0.05881599914829019,
        -0.06666577859109145,
        0.07692300279902417,
        -0.09090908677642409,
        0.11111111097018601,
        -0.14285714285460843,
        0.19999999999998216,
        -0.3333333333333333,
    ]; // within 2^-55.3
    const SINH: &'static [Self] = &[
        7.716100081132577e-13,
        1.6058657399469354e-10,
        2.5052105469960142e-08,
        2.755731926476937e-06,
        0.00019841269841110008,
        0.008333333333333567,
        0.16666666666666666,
    ]; // within 2^-56.6
    const TANH: &'static [Self] = &[
        -1.7307382660602944e-05,
        7.972327167065706e-05,
        -0.00023088051669138476,
        0.0005874862050005338,
        -0.001455323230335042,
        0.0035920614531427934,
        -0.008863230102120227,
        0.021869488277997826,
        -0.053968253961990016,
        0.13333333333327532,
        -0.33333333333333326,
    ]; // within 2^-53.1
    const TANH_FAR: &'static [Self] = &[
        0.3283026564016876,
        -0.9823633425359132,
        1.5636244356962872,
        -1.8674889056240416,
        1.971236055183234,
        -1.9955219782702864,
        1.9995028729436601,
        -1.999961298860441,
        1.999997951494802,
        -1.9999999299784064,
        1.9999999985821932,
        -1.9999999999854738,
        1.9999999999999476,
        -2.0,
    ]; // within 2^-53.9
    const INVERSE_CBRT: &'static [Self] = &[
        0.029239370434787658,
        -0.31324031520861845,
        1.365048440680881,
        -3.126323073308778,
        4.085689785267729,
        -3.1873900968910323,
        2.147773922007688,
    ]; // within 2^-9.4
    const ERF: &'static [Self] = &[
        -7.787140263438322e-10,
        1.3714890690908578e-08,
        -1.6207152295404048e-07,
        1.6447228937059495e-06,
        -1.4924718787983072e-05,
        0.00012055293808155598,
        -0.0008548325931727704,
        0.005223977605995373,
        -0.02686617064306099,
        0.11283791670943447,
        -0.37612638903183476,
        0.12837916709551256,
    ]; // within 2^-55.9
    const ERFC: &'static [Self] = &[
        -8.463655602595198e-09,
        -8.252628802838264e-09,
        1.0159277502245635e-07,
        5.572731099953474e-08,
        -8.200753788118339e-07,
        3.132777865340442e-07,
        5.709070674532872e-06,
        -1.1234011058837927e-05,
        -2.4400263608337453e-05,
        0.00015062631558058904,
        -0.00019925601674772523,
        -0.0007577744312906545,
        0.005031969787493318,
        -0.016197733882668847,
        0.037167515565709554,
        -0.06633036582795118,
        0.09373283499620443,
        -0.1010390660355711,
        0.06809705425476414,
        0.01537965210260612,
        -0.1396211168405632,
        0.23299511862555256,
    ]; // within 2^-54.0
    const LN_GAMMA: &'static [Self] = &[
        -1.3356214683229692e-07,
        2.708789706137104e-07,
        -4.3119778153386564e-07,
        9.28160184824486e-07,
        -2.044424148680338e-06,
        4.381280321500778e-06,
        -9.438610839225957e-06,
        2.0506352711868474e-05,
        -4.492632464910818e-05,
        9.94575778967042e-05,
        -0.00022315475338284196,
        0.0005096695221360695,
        -0.00119275391185693,
        0.002890510330788296,
        -0.007385551028671979,
        0.020580808427784304,
        -0.0673523010531981,
    ]; // within 2^-56.3
    const STIRLING: &'static [Self] = &[
        0.004886923298134584,
        -0.0018817971732719642,
        0.0008413140215270565,
        -0.0005952352496579886,
        0.0007936507843526714,
        -0.002777777777764993,
        0.08333333333333333,
    ]; // within 2^-57.6
}
