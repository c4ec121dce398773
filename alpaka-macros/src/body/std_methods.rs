//! The inherent methods that kernels lack, of the types that they have from std, `half` and `num-complex`.
//!
//! The families are those of `alpaka_core::lang::lookup`, and std is that of Rust 1.95. When kernels get
//! one of these, its name must go.

const LACKING: [(&str, &str); 8] = [
    (
        "Integers",
        "escape_ascii from_str_radix strict_abs strict_add_signed strict_add_unsigned strict_div
         strict_div_euclid strict_neg strict_pow strict_rem strict_rem_euclid strict_shl strict_shr
         strict_sub_signed strict_sub_unsigned unchecked_add unchecked_mul unchecked_neg unchecked_shl
         unchecked_shr unchecked_sub",
    ),
    (
        "Floats",
        "abs_sub to_int_unchecked",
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
        "align_to align_to_mut array_windows as_array as_chunks_unchecked as_chunks_unchecked_mut
         as_mut_array as_mut_ptr as_mut_ptr_range as_ptr as_ptr_range as_rchunks as_rchunks_mut chunk_by_mut
         concat connect element_offset eq_ignore_ascii_case escape_ascii first_chunk_mut get_disjoint_mut
         get_disjoint_unchecked_mut get_unchecked get_unchecked_mut is_ascii join last_chunk_mut
         make_ascii_lowercase make_ascii_uppercase repeat rsplit rsplit_mut rsplitn rsplitn_mut
         sort_by_cached_key split_at_mut_unchecked split_at_unchecked split_first_chunk split_first_chunk_mut
         split_inclusive split_inclusive_mut split_last_chunk split_last_chunk_mut split_mut split_off
         split_off_first split_off_first_mut split_off_last split_off_last_mut split_off_mut splitn
         splitn_mut to_ascii_lowercase to_ascii_uppercase trim_ascii trim_ascii_end trim_ascii_start
         utf8_chunks",
    ),
];

/// The families of types that have this method on the host alone.
pub fn families_with(method: &str) -> impl Iterator<Item = &'static str> {
    LACKING
        .into_iter()
        .filter(move |(_, methods)| methods.split_whitespace().any(|name| name == method))
        .map(|(family, _)| family)
}
