//! The inherent methods that kernels lack, of the types that they have from std, `half` and `num-complex`.
//!
//! The families are those of `alpaka_frontend::lang::lookup`, and std is that of Rust 1.95. When kernels get
//! one of these, its name must go.

const LACKING: [(&str, &str); 12] = [
    (
        "Integers",
        "escape_ascii from_str_radix strict_abs strict_add_signed strict_add_unsigned strict_div
         strict_div_euclid strict_neg strict_pow strict_rem strict_rem_euclid strict_shl strict_shr
         strict_sub_signed strict_sub_unsigned unchecked_add unchecked_mul unchecked_neg unchecked_shl
         unchecked_shr unchecked_sub",
    ),
    (
        "WideIntegers",
        "borrowing_sub carrying_add carrying_mul carrying_mul_add cast_signed cast_unsigned checked_abs
         checked_add_signed checked_add_unsigned checked_div_euclid checked_ilog checked_ilog10 checked_ilog2
         checked_isqrt checked_next_multiple_of checked_next_power_of_two checked_rem_euclid checked_shl
         checked_shr checked_signed_diff checked_sub_signed checked_sub_unsigned count_zeros from_be
         from_be_bytes from_le from_ne_bytes from_str_radix ilog ilog10 is_multiple_of leading_ones max_value
         midpoint min_value next_multiple_of next_power_of_two overflowing_abs overflowing_add_signed
         overflowing_add_unsigned overflowing_div overflowing_div_euclid overflowing_neg overflowing_pow
         overflowing_rem overflowing_rem_euclid overflowing_shl overflowing_shr overflowing_sub_signed
         overflowing_sub_unsigned saturating_abs saturating_add_signed saturating_add_unsigned saturating_div
         saturating_neg saturating_pow saturating_sub_signed saturating_sub_unsigned strict_abs strict_add
         strict_add_signed strict_add_unsigned strict_div strict_div_euclid strict_mul strict_neg strict_pow
         strict_rem strict_rem_euclid strict_shl strict_shr strict_sub strict_sub_signed strict_sub_unsigned
         to_be to_be_bytes to_le to_ne_bytes trailing_ones unbounded_shl unbounded_shr unchecked_add
         unchecked_mul unchecked_neg unchecked_shl unchecked_shr unchecked_sub wrapping_abs
         wrapping_add_signed wrapping_add_unsigned wrapping_div wrapping_div_euclid wrapping_pow wrapping_rem
         wrapping_rem_euclid wrapping_sub_signed wrapping_sub_unsigned",
    ),
    (
        "NonZeros",
        "abs cast_signed cast_unsigned checked_abs checked_add checked_mul checked_neg
         checked_next_power_of_two checked_pow count_ones div_ceil ilog10 ilog2 is_negative is_positive
         is_power_of_two isqrt midpoint new_unchecked overflowing_abs overflowing_neg saturating_abs
         saturating_add saturating_mul saturating_neg saturating_pow unsigned_abs wrapping_abs wrapping_neg",
    ),
    (
        "Characters",
        "decode_utf16 encode_utf16 encode_utf8 escape_debug escape_default escape_unicode from_u32_unchecked
         is_alphabetic is_alphanumeric is_control is_lowercase is_numeric is_uppercase len_utf16 to_lowercase
         to_uppercase",
    ),
    (
        "Texts",
        "as_bytes_mut as_mut_ptr as_ptr ceil_char_boundary encode_utf16 eq_ignore_ascii_case escape_debug
         escape_default escape_unicode floor_char_boundary from_utf8 from_utf8_mut from_utf8_unchecked
         from_utf8_unchecked_mut get get_mut get_unchecked get_unchecked_mut into_boxed_bytes into_string
         is_ascii is_char_boundary lines lines_any make_ascii_lowercase make_ascii_uppercase match_indices
         matches parse repeat replace replacen rfind rmatch_indices rmatches rsplit rsplit_once
         rsplit_terminator rsplitn slice_mut_unchecked slice_unchecked split_at split_at_checked split_at_mut
         split_at_mut_checked split_inclusive split_terminator splitn to_ascii_lowercase to_ascii_uppercase
         to_lowercase to_uppercase trim_ascii trim_ascii_end trim_ascii_start trim_end trim_end_matches
         trim_left trim_left_matches trim_matches trim_right trim_right_matches trim_start trim_start_matches",
    ),
    (
        "Floats",
        "abs_sub to_int_unchecked",
    ),
    (
        "Halves",
        "from_be_bytes from_f32_const from_f64_const from_le_bytes from_ne_bytes to_be_bytes to_f32_const
         to_f64_const to_le_bytes to_ne_bytes",
    ),
    (
        "Complexes",
        "expf is_normal log",
    ),
    (
        "Options",
        "as_deref as_deref_mut as_mut_slice as_pin_mut as_pin_ref as_slice get_or_insert_default
         unwrap_unchecked",
    ),
    (
        "Results",
        "iter iter_mut unwrap_err_unchecked unwrap_unchecked",
    ),
    (
        "InclusiveRanges",
        "into_inner",
    ),
    (
        "Slices",
        "align_to align_to_mut as_chunks_unchecked as_chunks_unchecked_mut as_mut_array as_mut_ptr
         as_mut_ptr_range as_ptr as_ptr_range as_rchunks as_rchunks_mut chunk_by_mut concat connect
         element_offset escape_ascii get_disjoint_unchecked_mut get_unchecked get_unchecked_mut join repeat
         rsplit rsplit_mut rsplitn rsplitn_mut sort_by_cached_key split_at_mut_unchecked split_at_unchecked
         split_first_chunk_mut split_inclusive split_inclusive_mut split_last_chunk_mut split_mut split_off
         split_off_first split_off_first_mut split_off_last split_off_last_mut split_off_mut splitn
         splitn_mut to_ascii_lowercase to_ascii_uppercase utf8_chunks",
    ),
];

/// The families of types that have this method on the host alone.
pub fn families_with(method: &str) -> impl Iterator<Item = &'static str> {
    LACKING
        .into_iter()
        .filter(move |(_, methods)| methods.split_whitespace().any(|name| name == method))
        .map(|(family, _)| family)
}
