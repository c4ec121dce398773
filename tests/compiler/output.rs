//! The code of the kernels that users meet first.

use alpaka::emit;
use alpaka::prelude::*;

#[kernel]
fn triad<T: Float>(acc: &impl Acc<1>, mut a: ViewMut<T>, b: View<T>, c: View<T>, scale: T) {
    for i in acc.elements(a.len()) {
        a[i] = b[i] + scale * c[i];
    }
}

#[kernel(frame = [16, 16])]
fn mirror(acc: &impl Acc<2>, mut image: ViewMut<[u8; 3], 2>) {
    let mut tile = acc.shared::<[[[u8; 3]; 16]; 16]>();
    for frame in acc.frames() {
        for [y, x] in frame.elements() {
            tile[y][x] = image[frame.global([y, x])];
        }
        acc.sync_block_threads();
        for [y, x] in frame.elements() {
            image[frame.global([y, x])] = tile[x][y];
            println!("{y}");
        }
        acc.sync_block_threads();
    }
}

#[test]
fn a_plain_loop_moves_128_bits_at_a_time() -> alpaka::Result<()> {
    for (kernel, pack) in [
        (triad::kernel::<f32>(), "v4.f32"),
        (triad::kernel::<f64>(), "v2.f64"),
    ] {
        let ptx = emit::ptx(kernel)?;
        assert_eq!(
            (
                ptx.matches(&format!("ld.global.nc.{pack}")).count(),
                ptx.matches(&format!("st.global.{pack}")).count()
            ),
            (2, 1),
            "{ptx}"
        );
        assert!(
            !ptx.contains("ld.global.v") && !ptx.contains("fma"),
            "{ptx}"
        );
    }
    Ok(())
}

#[test]
fn the_ir_reads_like_the_source() -> alpaka::Result<()> {
    let ir = triad::kernel::<f32>().ir()?;
    assert_eq!(ir, include_str!("triad.ir"), "{ir}");
    Ok(())
}

#[test]
fn a_tile_needs_no_checks_and_no_local_memory() -> alpaka::Result<()> {
    let ir = mirror::kernel().ir()?;
    assert_eq!(
        ir.matches("check ").count(),
        2,
        "only the image's accesses are checked: {ir}"
    );
    assert!(!ir.contains("local"), "{ir}");
    Ok(())
}

#[test]
fn values_for_each_element_and_simd_values_stay_in_registers() -> alpaka::Result<()> {
    #[kernel(frame = [1024])]
    fn keep(acc: &impl Acc<1>, x: View<f32>, mut y: ViewMut<f32>) {
        let mut kept = acc.per_element(0f32);
        for frame in acc.frames() {
            for local in frame.elements() {
                kept[local] = (x.load::<4>(local[0]) * 2.0).reduce_sum();
            }
            acc.sync_block_threads();
            for local in frame.elements() {
                y[frame.global(local)] = kept[local];
            }
        }
    }
    let ptx = emit::ptx(keep::kernel())?;
    assert!(
        !ptx.contains(".local") && ptx.contains("ld.global.nc.v4.f32"),
        "{ptx}"
    );
    Ok(())
}

#[test]
fn output_is_the_same_each_time() -> alpaka::Result<()> {
    assert_eq!(emit::ptx(mirror::kernel())?, emit::ptx(mirror::kernel())?);
    assert_eq!(
        emit::spirv(mirror::kernel())?,
        emit::spirv(mirror::kernel())?
    );
    Ok(())
}

#[test]
fn runaway_inlining_meets_the_limit() {
    macro_rules! doubling {
        ($last:ident) => {
            #[device]
            fn $last(x: f32) -> f32 {
                x * x
            }
        };
        ($name:ident $next:ident $($rest:ident)*) => {
            #[device]
            fn $name(x: f32) -> f32 {
                let step = |x| $next(x);
                // One call natively, and two in the twin.
                let mut x = x;
                #[unroll]
                for _ in 0..2 {
                    x = step(x);
                }
                x
            }
            doubling!($next $($rest)*);
        };
    }
    doubling!(a b c d e f g h i j k l m n o p q r s t u v w);
    #[kernel]
    fn huge(_acc: &impl Acc<1>, mut out: ViewMut<f32>) {
        out[0] = a(out[0]);
    }
    let message = huge::kernel().ir().unwrap_err().to_string();
    assert!(message.contains("limit of 500000 operations"), "{message}");
}

#[test]
#[ignore = "needs ptxas and spirv-val"]
fn output_passes_the_vendors_validators() {
    crate::validators::validate(&triad::kernel::<f32>());
    crate::validators::validate(&triad::kernel::<f64>());
    crate::validators::validate(&mirror::kernel());
}

/// These are the only operations that reach an emitter with nothing but constants.
#[test]
#[ignore = "needs ptxas and spirv-val"]
fn operations_that_make_a_nan_of_constants_are_valid() {
    #[kernel]
    fn nans(acc: &impl Acc<1>, mut out: ViewMut<([f32; 9], [f64; 3])>) {
        let (nan, zero) = (f32::NAN, 0.0f32);
        for i in acc.elements(out.len()) {
            out[i].0 = [
                0.0 / zero,
                -nan,
                nan.abs(),
                (-1.0f32).sqrt(),
                nan.floor(),
                nan.min(nan),
                nan.mul_add(1.0, 2.0),
                nan * 2.0,
                f64::NAN as f32,
            ];
            out[i].1 = [nan as f64, f64::INFINITY - f64::INFINITY, -f64::NAN];
        }
    }
    crate::validators::validate(&nans::kernel());
}

#[test]
fn a_stencil_moves_128_bits_at_a_time() -> alpaka::Result<()> {
    #[kernel]
    fn smooth(acc: &impl Acc<2>, old: View<f32, 2>, mut new: ViewMut<f32, 2>) {
        for [y, x] in acc.elements([1, 1]..new.extents().map(|extent| extent - 1)) {
            new[[y, x]] = old[[y, x]] + old[[y - 1, x]] + old[[y + 1, x]] + old[[y, x + 1]];
        }
    }
    let ptx = emit::ptx(smooth::kernel())?;
    // Four rows, which share all but the first and the last.
    let counts = ["ld.global.nc.v4", "st.global.v4"].map(|access| ptx.matches(access).count());
    assert_eq!(counts, [6, 4], "{ptx}");
    Ok(())
}

#[test]
fn a_reduction_takes_two_barriers_and_a_vote_one_instruction() -> alpaka::Result<()> {
    #[kernel]
    fn total(acc: &impl Acc<1>, mut to: ViewMut<f32>) {
        let [thread] = acc.get_idx_within(Block, Threads);
        let sum = acc.block_reduce(thread as f32, |a, b| a + b);
        let count = acc.sync_block_threads_count(sum < thread as f32);
        for i in acc.elements(to.len()) {
            to[i] = count as f32;
        }
    }
    let ptx = emit::ptx(total::kernel())?;
    let counts = ["barrier.sync", "barrier.red", "atom."].map(|name| ptx.matches(name).count());
    assert_eq!(counts, [2, 1, 0], "{ptx}");
    Ok(())
}

#[test]
fn resident_threads_become_blocks_for_the_driver() -> alpaka::Result<()> {
    #[kernel(frame = [256], resident_threads = THREADS)]
    fn clear<const THREADS: u32>(acc: &impl Acc<1>, mut to: ViewMut<f32>) {
        for i in acc.elements(to.len()) {
            to[i] = 0.0;
        }
        acc.sync_block_threads();
    }
    for (kernel, blocks) in [(clear::kernel::<1280>(), 20), (clear::kernel::<0>(), 1)] {
        let ptx = emit::ptx(kernel)?;
        assert!(ptx.contains(".reqntid 64,"), "{ptx}");
        assert!(ptx.contains(&format!(".minnctapersm {blocks}\n")), "{ptx}");
    }
    Ok(())
}

#[test]
fn two_elements_share_an_inner_loop_unless_one_passes_something_on() -> alpaka::Result<()> {
    #[kernel(frame = [512])]
    fn nearest<const CARRIES: bool>(acc: &impl Acc<1>, from: View<[f32; 2]>, mut to: ViewMut<f32>) {
        let mut least = f32::MAX;
        for i in acc.elements(to.len()) {
            let mut own = if CARRIES { least } else { f32::MAX };
            for [x, y] in from.iter() {
                own = own.min(x * y - i as f32);
            }
            (to[i], least) = (own, own);
        }
    }
    let stores = |ptx: String| ptx.matches("st.global.f32").count();
    assert_eq!(stores(emit::ptx(nearest::kernel::<false>())?), 2);
    assert_eq!(stores(emit::ptx(nearest::kernel::<true>())?), 1);
    Ok(())
}

#[test]
fn a_match_becomes_selects() -> alpaka::Result<()> {
    #[kernel]
    fn classify(acc: &impl Acc<1>, mut x: ViewMut<[u32; 3]>) {
        for i in acc.elements(x.len()) {
            let [a, b, _] = x[i];
            x[i][2] = match (a.checked_sub(b), b) {
                (Some(0), _) => 7,
                (Some(rest), 1..) => rest,
                _ => a,
            };
        }
    }
    let ir = classify::kernel().ir()?;
    assert!(!ir.contains("leave") && !ir.contains(" if "), "{ir}");
    Ok(())
}

/// The instructions of a kernel's PTX, without their operands.
fn opcodes(kernel: alpaka::Kernel<1>) -> alpaka::Result<Vec<String>> {
    let ptx = emit::ptx(kernel)?;
    let instructions = ptx
        .lines()
        .map(str::trim)
        .filter(|line| line.ends_with(';') && !line.starts_with('.'));
    let opcode = |line: &str| {
        line.split_whitespace()
            .find(|word| !word.starts_with('@'))
            .map(String::from)
    };
    Ok(instructions.filter_map(opcode).collect())
}

#[test]
fn a_chain_of_adaptors_gives_the_code_of_its_loop() -> alpaka::Result<()> {
    #[kernel]
    fn chained(acc: &impl Acc<1>, x: &[f32], mut y: ViewMut<f32>) {
        for i in acc.elements(y.len()) {
            let scale = y[i];
            y[i] = x
                .iter()
                .map(|v| v * scale)
                .filter(|&v| v > 1.0)
                .fold(0.0, f32::max);
        }
    }
    #[kernel]
    fn looped(acc: &impl Acc<1>, x: View<f32>, mut y: ViewMut<f32>) {
        for i in acc.elements(y.len()) {
            let (scale, mut most) = (y[i], 0f32);
            for k in 0..x.len() {
                let v = x[k] * scale;
                if v > 1.0 {
                    most = most.max(v);
                }
            }
            y[i] = most;
        }
    }
    let expected = opcodes(looped::kernel())?;
    assert!(
        expected.iter().any(|opcode| opcode.starts_with("mul")),
        "{expected:?}"
    );
    assert_eq!(
        opcodes(chained::kernel())?,
        expected,
        "{}{}",
        chained::kernel().ir()?,
        looped::kernel().ir()?
    );
    Ok(())
}
