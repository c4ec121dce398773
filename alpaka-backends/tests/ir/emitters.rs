//! The emitted code itself: what no run shows, and what the vendors' tools say of it.

use crate::builder::Builder;
use crate::{all_cases, arithmetic, atomics, control, memory, shared, warps};
use alpaka_backends::cuda::ptx;
use alpaka_backends::opencl::c;
use alpaka_backends::spirv::kernel::{self, Extensions};
use alpaka_ir::backend::FloatSums;
use alpaka_ir::{Error, Program, Result, Space};
use alpaka_passes::legalise;
use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{Capability, ExecutionMode};
use std::path::Path;
use std::process::{self, Command};
use std::{env, fs};

fn ptx(program: &Program) -> Result<String> {
    let wanted = ptx::legalisations_for(ptx::MIN_COMPUTE_CAPABILITY);
    ptx::emit(&legalise(program, wanted)?).map(|ptx| ptx.text)
}

fn spirv(program: &Program) -> Result<Vec<u32>> {
    spirv_with(program, Extensions::NONE)
}

fn spirv_with(program: &Program, extensions: Extensions) -> Result<Vec<u32>> {
    kernel::emit(&legalise(program, extensions.legalisations())?, extensions)
}

const ALL_EXTENSIONS: Extensions = Extensions {
    warp_size: 32,
    float_sums: FloatSums {
        global_f32: true,
        global_f64: true,
        shared_f32: true,
        shared_f64: true,
    },
};

fn opencl_c(program: &Program) -> Result<String> {
    let dialect = c::Dialect::Standard;
    c::emit(&legalise(program, dialect.legalisations())?, dialect)
}

#[test]
fn ptx_uses_the_fast_forms() {
    let packs = ptx(&memory::packs()[0].program).unwrap();
    for form in [
        ".reqntid 40, 1, 1",
        "ld.global.nc.v4.f32",
        "ld.global.v2.f64",
        "st.global.v4.u32",
    ] {
        assert!(packs.contains(form), "no {form}");
    }
    assert!(
        ptx(&memory::offsets()[0].program)
            .unwrap()
            .contains("mul.wide.u32")
    );
}

#[test]
fn ptx_divides_by_constants_without_dividing() {
    for case in arithmetic::constant_divisors() {
        let text = ptx(&case.program).unwrap();
        assert!(
            !text.contains("\tdiv.") && !text.contains("\trem."),
            "{text}"
        );
    }
}

#[test]
fn ptx_names_the_rounding_of_float_arithmetic() {
    let cases = arithmetic::operations();
    let text: String = cases
        .iter()
        .map(|case| ptx(&case.program).unwrap())
        .collect();
    for op in ["add", "sub", "mul", "div", "sqrt", "fma"] {
        assert!(
            text.contains(&format!("\t{op}.rn.f32")) && !text.contains(&format!("\t{op}.f")),
            "{op}"
        );
    }
}

#[test]
fn ptx_threads_exit_on_the_spot_and_barriers_allow_it() {
    let text = ptx(&control::early_exits()[1].program).unwrap();
    assert!(
        text.lines()
            .any(|line| line.starts_with("\t@") && line.ends_with(" ret;"))
    );
    assert!(text.contains("\tbarrier.sync 0;"));
}

#[test]
fn atomic_loads_are_loads_and_keep_their_order_and_scope() {
    let program = &atomics::each_operation()[0].program;
    let text = ptx(program).unwrap();
    for form in [
        "ld.relaxed.cta.global.b64",
        "ld.acquire.gpu.global.b64",
        "fence.sc.sys",
        "atom.release.",
    ] {
        assert!(text.contains(form), "no {form}");
    }
    let module = parsed_spirv(program);
    assert!(
        module
            .all_inst_iter()
            .any(|instruction| instruction.class.opcode == rspirv::spirv::Op::AtomicLoad)
    );
}

#[test]
fn opencl_c_forbids_contraction_and_fences_ordered_atomics() {
    let text = opencl_c(&atomics::tickets()[0].program).unwrap();
    assert!(text.starts_with("#pragma OPENCL FP_CONTRACT OFF\n"));
    // For each of four types and two accesses: one each to acquire and release, two each for the
    // orders that do both.
    assert_eq!(text.matches("\tDEVICE_FENCE();").count(), 4 * 2 * 6);
}

#[test]
#[cfg(feature = "opencl")]
#[ignore = "needs an OpenCL device"]
fn opencl_names_the_route_that_it_takes() {
    for device in alpaka_backends::opencl::devices().unwrap() {
        let (program, mut extensions) = (&control::positions()[0].program, Vec::new());
        crate::case::compiler(&*device)
            .compile(program, &mut |code| extensions.push(code.extension))
            .unwrap();
        let route = device
            .properties()
            .runtime
            .rsplit(", through ")
            .next()
            .unwrap();
        assert!(
            matches!(
                (route, &extensions[..]),
                ("SPIR-V", ["spv"]) | ("OpenCL C", ["cl"])
            ),
            "{route}: {extensions:?}"
        );
    }
}

#[test]
fn opencl_without_extensions_refuses_warp_operations() {
    for case in warps::exchanges() {
        assert!(matches!(opencl_c(&case.program), Err(Error::Internal(_))));
        assert!(matches!(spirv(&case.program), Err(Error::Internal(_))));
    }
}

fn parsed_spirv(program: &Program) -> rspirv::dr::Module {
    rspirv::dr::load_words(spirv(program).unwrap()).unwrap()
}

fn mentions(instructions: &[Instruction], operand: Operand) -> bool {
    instructions
        .iter()
        .any(|instruction| instruction.operands.contains(&operand))
}

#[test]
fn spirv_forbids_contraction_and_asks_only_for_what_it_uses() {
    let plain = parsed_spirv(&control::positions()[0].program);
    for mode in [ExecutionMode::ContractionOff, ExecutionMode::LocalSize] {
        assert!(mentions(&plain.execution_modes, mode.into()), "{mode:?}");
    }
    for (capability, user) in [
        (Capability::Float64, arithmetic::casts()),
        (Capability::Int16, arithmetic::casts()),
        (Capability::Int64Atomics, atomics::each_operation()),
    ] {
        assert!(
            !mentions(&plain.capabilities, capability.into()),
            "{capability:?}"
        );
        assert!(mentions(
            &parsed_spirv(&user[0].program).capabilities,
            capability.into()
        ));
    }
}

/// Intel's compiler ends the process when it meets one.
#[test]
fn spirv_has_no_logical_not() {
    for case in all_cases().iter().filter(|case| !case.needs_warps) {
        let module = parsed_spirv(&case.program);
        let mut instructions = module.all_inst_iter();
        assert!(
            !instructions
                .any(|instruction| instruction.class.opcode == rspirv::spirv::Op::LogicalNot)
        );
    }
}

#[test]
fn spirv_refuses_a_table_that_no_instruction_holds() {
    let with_table = |bytes: usize| {
        let mut k = Builder::new("table", 1, [1; 3]);
        k.memory(Space::Table, vec![1; bytes]);
        k.finish().program
    };
    parsed_spirv(&with_table(524_256));
    let message = spirv(&with_table(524_257)).unwrap_err().to_string();
    assert!(message.contains("pass it in a buffer"), "{message}");
}

/// What `tool` finds wrong with `code`, if anything.
fn complaint(folder: &Path, code: &[u8], tool: &str, options: &[&str]) -> Option<String> {
    fs::write(folder.join("code"), code).unwrap();
    let output = Command::new(tool)
        .args(options)
        .arg("code")
        .current_dir(folder)
        .output();
    let output = output.unwrap_or_else(|error| panic!("{tool}: {error}; see scripts/setup.sh"));
    (!output.status.success())
        .then(|| format!("{tool}: {}", String::from_utf8_lossy(&output.stderr)))
}

/// No device here has this dialect, so no suite's dump has it.
#[test]
#[ignore = "needs clang for AMD's GPUs"]
fn clang_accepts_amds_dialect_and_takes_the_sums_that_are_sound() {
    let folder = env::temp_dir().join(format!("alpaka-amd-{}", process::id()));
    fs::create_dir_all(&folder).unwrap();
    let sums = [
        "ds_add_f32",
        "ds_add_f64",
        "global_atomic_add_f32",
        "global_atomic_add_f64",
    ];
    for (lanes, gpu, sound) in [
        (64, "gfx803", 0),
        (32, "gfx1030", 1),
        (32, "gfx1100", 1),
        (64, "gfx90a:xnack-", 2),
        (64, "gfx940", 4),
    ] {
        let (dialect, mut assembly) = (c::Dialect::Amd(c::Amd::new(lanes, gpu)), String::new());
        for case in [warps::exchanges(), atomics::contended_sums()]
            .into_iter()
            .flatten()
        {
            let program = legalise(&case.program, dialect.legalisations()).unwrap();
            let text = c::emit(&program, dialect).unwrap();
            let options = [
                "-target",
                "amdgcn-amd-amdhsa",
                &format!("-mcpu={gpu}"),
                "-nogpulib",
                "-cl-std=CL1.2",
                "-O2",
                "-x",
                "cl",
            ];
            for output in ["-c", "-S"] {
                let options = [&options[..], &[output]].concat();
                assert_eq!(
                    complaint(&folder, text.as_bytes(), "clang-15", &options),
                    None
                );
            }
            assembly += &fs::read_to_string(folder.join("code.s")).unwrap();
        }
        let taken = sums.into_iter().filter(|sum| assembly.contains(sum));
        assert_eq!(Vec::from_iter(taken), sums[..sound], "on {gpu}");
    }
    fs::remove_dir_all(folder).unwrap();
}

#[test]
#[ignore = "needs ptxas and spirv-val"]
fn the_vendors_tools_accept_every_program() {
    let folder = env::temp_dir().join(format!("alpaka-emitters-{}", process::id()));
    fs::create_dir_all(&folder).unwrap();
    let mut complaints = Vec::new();
    for case in all_cases()
        .into_iter()
        .chain([shared::filled(100 << 10, 0)])
    {
        let text = ptx(&case.program).unwrap();
        let mut found = vec![complaint(
            &folder,
            text.as_bytes(),
            "ptxas",
            &["--gpu-name", "sm_90"],
        )];
        found.push(complaint(
            &folder,
            bytemuck::cast_slice(&spirv_with(&case.program, ALL_EXTENSIONS).unwrap()),
            "spirv-val",
            &["--target-env", "spv1.3"],
        ));
        if !case.needs_warps {
            let words = spirv(&case.program).unwrap();
            // OpenCL has 64-bit atomics by an extension, which spirv-val does not know.
            let capabilities = parsed_spirv(&case.program).capabilities;
            let is_extended = mentions(&capabilities, Capability::Int64Atomics.into());
            let options = [
                "--target-env",
                if is_extended { "spv1.0" } else { "opencl2.1" },
            ];
            found.push(complaint(
                &folder,
                bytemuck::cast_slice(&words),
                "spirv-val",
                &options,
            ));
        }
        let name = &case.program.function().name;
        complaints.extend(
            found
                .iter()
                .flatten()
                .map(|found| format!("{name}: {found}")),
        );
    }
    fs::remove_dir_all(folder).unwrap();
    assert!(complaints.is_empty(), "{}", complaints.concat());
}
