//! The inherent methods that kernels lack, of the types that they have from std, `half` and `num-complex`.
//!
//! The families are those of `alpaka_core::lang::lookup`, and std is that of Rust 1.95. When kernels get
//! one of these, its name must go.

const LACKING: [(&str, &str); 11] = [
    (
        "Integers",
        "borrowing_sub carrying_add carrying_mul carrying_mul_add checked_add_unsigned checked_ilog
         checked_ilog10 checked_ilog2 checked_isqrt checked_next_multiple_of checked_next_power_of_two
         checked_signed_diff checked_sub_signed checked_sub_unsigned eq_ignore_ascii_case escape_ascii
         from_be from_be_bytes from_le from_le_bytes from_ne_bytes from_str_radix ilog ilog10 is_ascii
         is_ascii_alphabetic is_ascii_alphanumeric is_ascii_control is_ascii_digit is_ascii_graphic
         is_ascii_hexdigit is_ascii_lowercase is_ascii_punctuation is_ascii_uppercase is_ascii_whitespace
         isqrt make_ascii_lowercase make_ascii_uppercase midpoint overflowing_add_signed
         overflowing_add_unsigned overflowing_div_euclid overflowing_rem_euclid overflowing_sub_signed
         overflowing_sub_unsigned saturating_add_unsigned saturating_sub_signed saturating_sub_unsigned
         strict_abs strict_add strict_add_signed strict_add_unsigned strict_div strict_div_euclid strict_mul
         strict_neg strict_pow strict_rem strict_rem_euclid strict_shl strict_shr strict_sub
         strict_sub_signed strict_sub_unsigned to_ascii_lowercase to_ascii_uppercase to_be to_be_bytes to_le
         to_le_bytes to_ne_bytes unbounded_shl unbounded_shr unchecked_add unchecked_mul unchecked_neg
         unchecked_shl unchecked_shr unchecked_sub wrapping_add_unsigned wrapping_div_euclid
         wrapping_rem_euclid wrapping_sub_signed wrapping_sub_unsigned",
    ),
    (
        "Floats",
        "abs_sub from_be_bytes from_le_bytes from_ne_bytes log midpoint next_down next_up to_be_bytes
         to_degrees to_int_unchecked to_le_bytes to_ne_bytes to_radians",
    ),
    (
        "Halves",
        "clamp classify copysign from_be_bytes from_f32_const from_f64_const from_le_bytes from_ne_bytes
         is_normal is_sign_negative is_sign_positive max min signum to_be_bytes to_f32_const to_f64_const
         to_le_bytes to_ne_bytes total_cmp",
    ),
    (
        "Complexes",
        "expf is_normal log",
    ),
    (
        "Options",
        "and as_deref as_deref_mut as_mut as_mut_slice as_pin_mut as_pin_ref as_ref as_slice cloned copied
         expect flatten get_or_insert get_or_insert_default get_or_insert_with insert inspect is_none_or iter
         iter_mut map_or_else ok_or ok_or_else or_else replace take_if transpose unwrap_or_default
         unwrap_unchecked unzip xor zip",
    ),
    (
        "Results",
        "and and_then as_mut as_ref err expect expect_err inspect inspect_err is_err_and is_ok_and iter
         iter_mut map map_err map_or map_or_else or or_else unwrap unwrap_err unwrap_err_unchecked unwrap_or
         unwrap_or_default unwrap_unchecked",
    ),
    (
        "Orderings",
        "is_eq is_ge is_gt is_le is_lt is_ne reverse then then_with",
    ),
    ("Ranges", "is_empty"),
    ("InclusiveRanges", "end into_inner start"),
    (
        "Arrays",
        "as_mut_slice as_slice each_mut each_ref",
    ),
    (
        "Slices",
        "align_to align_to_mut array_windows as_array as_chunks as_chunks_mut as_chunks_unchecked
         as_chunks_unchecked_mut as_flattened as_flattened_mut as_mut_array as_mut_ptr as_mut_ptr_range
         as_ptr as_ptr_range as_rchunks as_rchunks_mut binary_search binary_search_by binary_search_by_key
         chunk_by chunk_by_mut chunks chunks_exact chunks_exact_mut chunks_mut clone_from_slice concat
         connect contains copy_from_slice copy_within element_offset ends_with eq_ignore_ascii_case
         escape_ascii fill_with first first_chunk first_chunk_mut first_mut get get_disjoint_mut
         get_disjoint_unchecked_mut get_mut get_unchecked get_unchecked_mut is_ascii is_sorted is_sorted_by
         is_sorted_by_key join last last_chunk last_chunk_mut last_mut make_ascii_lowercase
         make_ascii_uppercase partition_point rchunks rchunks_exact rchunks_exact_mut rchunks_mut repeat
         reverse rotate_left rotate_right rsplit rsplit_mut rsplitn rsplitn_mut select_nth_unstable
         select_nth_unstable_by select_nth_unstable_by_key sort sort_by sort_by_cached_key sort_by_key
         sort_unstable sort_unstable_by sort_unstable_by_key split split_at split_at_checked split_at_mut
         split_at_mut_checked split_at_mut_unchecked split_at_unchecked split_first split_first_chunk
         split_first_chunk_mut split_first_mut split_inclusive split_inclusive_mut split_last
         split_last_chunk split_last_chunk_mut split_last_mut split_mut split_off split_off_first
         split_off_first_mut split_off_last split_off_last_mut split_off_mut splitn splitn_mut starts_with
         strip_prefix strip_suffix swap_with_slice to_ascii_lowercase to_ascii_uppercase trim_ascii
         trim_ascii_end trim_ascii_start utf8_chunks windows",
    ),
];

/// The families of types that have this method on the host alone.
pub fn families_with(method: &str) -> impl Iterator<Item = &'static str> {
    LACKING
        .into_iter()
        .filter(move |(_, methods)| methods.split_whitespace().any(|name| name == method))
        .map(|(family, _)| family)
}
