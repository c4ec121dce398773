//! `alpaka::mpi`. Each test starts ranks on this machine with `mpirun`, which talk over its loopback alone.
//!
//! `cargo test --features mpi --test mpi` needs `cargo build --features mpi --examples` first.

#[path = "conformance/devices.rs"]
mod devices;

use alpaka::Result;
use alpaka::mpi::rsmpi::{
    self, collective::SystemOperation, topology::SimpleCommunicator, traits::Communicator,
};
use alpaka::mpi::{Decomposition, HaloExchange, Link};
use alpaka::prelude::*;
use alpaka::reduce::{PartialSum, Subtotal};
use std::env::current_exe;
use std::fmt::Debug;
use std::path::Path;
use std::process::Command;

const RANKS: usize = 4;

/// The output of a program with one rank for each of `devices`.
fn mpirun(devices: &[String], variables: &[String], program: &Path, arguments: &[&str]) -> String {
    let mut command = Command::new("mpirun");
    // MPICH ignores these.
    command.envs([
        ("OMPI_ALLOW_RUN_AS_ROOT", "1"),
        ("OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1"),
        ("OMPI_MCA_rmaps_base_oversubscribe", "1"),
        ("OMPI_MCA_pml", "ob1"),
        ("OMPI_MCA_btl", "self,vader"),
        ("OMPI_MCA_btl_vader_single_copy_mechanism", "none"),
        ("OMPI_MCA_oob_tcp_if_include", "lo"),
        ("MPIEXEC_TIMEOUT", "300"),
    ]);
    for (rank, device) in devices.iter().enumerate() {
        command.args((rank > 0).then_some(":")).args([
            "-n",
            "1",
            "env",
            &format!("ALPAKA_DEVICE={device}"),
        ]);
        command.args(variables).arg(program).args(arguments);
    }
    let output = command.output().expect("mpirun");
    let [stdout, stderr] =
        [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes).into_owned());
    assert!(output.status.success(), "on {devices:?}: {stdout}{stderr}");
    stdout
}

/// The devices under test, in turn.
fn mixed(ranks: usize) -> Vec<String> {
    devices::all()
        .iter()
        .map(Device::id)
        .cycle()
        .take(ranks)
        .collect()
}

/// Starts the test of this name again, in each rank.
fn start(name: &str, devices: &[String], variables: &[String]) {
    let variables = [variables, &["ALPAKA_TEST_CHILD=1".into()]].concat();
    let output = mpirun(
        devices,
        &variables,
        &current_exe().unwrap(),
        &["--exact", name, "--nocapture"],
    );
    assert_eq!(
        output.matches("the rank has passed").count(),
        RANKS,
        "{output}"
    );
}

fn on_ranks(test: impl FnOnce(&SimpleCommunicator, &Queue) -> Result<()>) {
    if std::env::var_os("ALPAKA_TEST_CHILD").is_none() {
        return start(std::thread::current().name().unwrap(), &mixed(RANKS), &[]);
    }
    let (universe, _) = rsmpi::initialize_with_threading(rsmpi::Threading::Funneled).unwrap();
    let world = universe.world();
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        report(panic);
        std::process::exit(1)
    }));
    // Another MPI's launcher would give several worlds of one rank.
    assert_eq!(world.size() as usize, RANKS);
    let queue = alpaka::mpi::device_for_rank(&world)
        .and_then(|device| device.queue())
        .unwrap();
    test(&world, &queue).unwrap();
    println!("the rank has passed");
}

#[track_caller]
fn refusal<T: Debug>(result: Result<T>, words: &str) {
    let message = result.unwrap_err().to_string();
    assert!(message.contains(words), "{message}");
}

#[kernel]
fn spoil(acc: &impl Acc<1>, mut grid: ViewMut<i32, 2>) {
    for i in acc.elements(1) {
        grid[[i, grid.len()]] = 0;
    }
}

#[test]
fn parts_with_gaps_are_sent_and_reduced() {
    on_ranks(|world, queue| {
        let (link, rank) = (Link::new(world, queue), world.rank());
        let mut grid =
            queue.upload_shaped(&Vec::from_iter((0..12).map(|i| 100 * rank + i)), [3, 4])?;
        if rank % 2 == 0 {
            link.send(grid.view([0..3, 1..2])?, rank + 1, 7)?;
            link.send(grid.view(0..0)?, rank + 1, 8)?;
        } else {
            refusal(
                link.receive(grid.row_mut(0)?, rank - 1, 7),
                "has sent 12 bytes with tag 7",
            );
            link.receive(grid.view_mut([2..3, 1..4])?, rank - 1, 7)?;
            link.receive(grid.view_mut(0..0)?, rank - 1, 8)?;
            assert_eq!(
                queue.download(grid.row(2)?)?,
                [108, 1, 5, 9].map(|i| i + 100 * (rank - 1))
            );
        }
        link.all_reduce(grid.view_mut([0..2, 1..3])?, SystemOperation::sum())?;
        let own = |i| i + 100 * rank;
        assert_eq!(
            queue.download(grid.view(0..2)?)?,
            [own(0), 604, 608, own(3), own(4), 620, 624, own(7)]
        );

        refusal(link.send(&grid, 4, 0), "within 0..4");
        refusal(link.send(&[true], 0, 0), "plain bytes");
        refusal(
            link.all_reduce(
                grid.view_mut(0..1 + rank as usize / 3)?,
                SystemOperation::max(),
            ),
            "from 16 to 32 bytes",
        );
        if rank == 2 {
            queue.enqueue(FrameSpec::over(1), spoil(&mut grid))?;
            assert!(queue.wait().is_err());
        }
        refusal(
            link.all_reduce(&mut grid, SystemOperation::max()),
            if rank == 2 {
                "out of bounds"
            } else {
                "another rank has failed"
            },
        );
        _ = queue.wait();
        Ok(())
    });
}

#[kernel]
fn add_up(acc: &impl Acc<1>, terms: View<f64>, mut sum: PartialSum<f64>) {
    for i in acc.elements(terms.len()) {
        sum.add(terms[i]);
    }
}

#[test]
fn a_sum_does_not_depend_on_how_its_terms_are_cut() {
    on_ranks(|world, queue| {
        let (link, rank) = (Link::new(world, queue), world.rank() as usize);
        // Integers, whose exact sum is known and has more digits than a float.
        let mut random = fastrand::Rng::with_seed(1);
        let exact = Vec::from_iter((0..900).map(|_| (random.i32(..) as i128) << random.u32(..60)));
        let terms = queue.upload(&Vec::from_iter(exact.iter().map(|&term| term as f64)))?;
        let mut own = queue.zeros(1)?;
        for cuts in [[0, 225, 450, 675, 900], [0, 0, 1, 899, 900]] {
            let part = terms.view(cuts[rank]..cuts[rank + 1])?;
            queue.enqueue(FrameSpec::over(part.len()), add_up(part, &mut own))?;
            assert_eq!(link.sum(&own)?, exact.iter().sum::<i128>() as f64);
        }
        let mixed = match rank {
            2 => link.sum(&[Subtotal::<f32>::empty()]).map(drop),
            _ => link.sum(&own).map(drop),
        };
        refusal(mixed, "another type of number");
        Ok(())
    });
}

/// Checks each element of a halo against the grid's own at that place.
fn exchange<const D: usize>(
    link: Link<'_>,
    queue: &Queue,
    rank: i32,
    [ranks, width]: [[usize; D]; 2],
    wraps: [bool; D],
    has_corners: bool,
) -> Result<()> {
    const INSIDE: usize = 3;
    let cut = Decomposition::new(ranks, width).periodic(wraps);
    let cut = if has_corners { cut.with_corners() } else { cut };
    let extents = width.map(|width| INSIDE + 2 * width);
    let sides_out = |at: [usize; D]| {
        (0..D)
            .filter(|&d| !(width[d]..width[d] + INSIDE).contains(&at[d]))
            .count()
    };
    let number = |at: [usize; D]| {
        (0..D).try_fold(1, |number, d| {
            let (index, len) = (
                (cut.position(rank)[d] * INSIDE + at[d]) as i32 - width[d] as i32,
                (ranks[d] * INSIDE) as i32,
            );
            (wraps[d] || (0..len).contains(&index)).then_some(100 * number + index.rem_euclid(len))
        })
    };
    let filled = |most: usize, round: i32| {
        Vec::from_iter(alpaka::indices(extents).map(|at| {
            number(at)
                .filter(|_| sides_out(at) <= most)
                .map_or(-1, |number| number * round)
        }))
    };
    let mut halos = HaloExchange::new(link, cut, extents)?;
    for round in 1..3 {
        let mut grid = queue.upload_shaped(&filled(0, round), extents)?;
        assert_eq!(
            halos.exchange(&mut grid, |grid| queue.download(grid))?,
            filled(0, round)
        );
        assert_eq!(
            queue.download(&grid)?,
            filled(if has_corners { D } else { 1 }, round),
            "{cut:?}"
        );
    }
    Ok(())
}

#[test]
fn halos_hold_their_neighbours_elements() {
    on_ranks(|world, queue| {
        let (link, rank) = (Link::new(world, queue), world.rank());
        exchange(link, queue, rank, [[4], [3]], [true], false)?;
        exchange(link, queue, rank, [[2, 2], [1, 2]], [false, false], false)?;
        exchange(link, queue, rank, [[2, 2], [2, 1]], [true, false], true)?;
        exchange(link, queue, rank, [[1, 4], [0, 1]], [true, true], true)?;
        exchange(
            link,
            queue,
            rank,
            [[2, 1, 2], [1, 1, 2]],
            [false, true, true],
            true,
        )
    });
}

#[test]
fn a_mistake_on_one_rank_leaves_no_other_waiting() {
    on_ranks(|world, queue| {
        let (link, is_odd_one, cut) = (
            Link::new(world, queue),
            world.rank() == 3,
            Decomposition::new([2, 2], [1, 1]),
        );
        let halos = |cut, extents| HaloExchange::<i32, 2>::new(link, cut, extents);
        refusal(
            halos(Decomposition::new([3, 1], [1, 1]), [4, 4]),
            "there are 4 ranks",
        );
        refusal(
            halos(cut, if is_odd_one { [4, 5] } else { [4, 4] }),
            "the faces of rank 1",
        );
        refusal(halos(cut, [2, 4]), "less inside its halo");
        refusal(
            halos(if is_odd_one { cut.with_corners() } else { cut }, [4, 4]),
            "another decomposition",
        );

        let (mut halos, mut grid) = (halos(cut.with_corners(), [4, 4])?, queue.zeros([4, 4])?);
        let mut other = queue.zeros([4, 4 + usize::from(is_odd_one)])?;
        refusal(
            halos.exchange(&mut other, |_| Ok(())),
            if is_odd_one {
                "are for extents"
            } else {
                "rank 3 has failed"
            },
        );
        if is_odd_one {
            queue.enqueue(FrameSpec::over(1), spoil(&mut grid))?;
        }
        refusal(
            halos.exchange(&mut grid, |_| Ok(())),
            if is_odd_one {
                "out of bounds"
            } else {
                "rank 3 has failed"
            },
        );
        _ = queue.wait();
        queue.fill(&mut grid, 1)?;
        halos.exchange(&mut grid, |_| Ok(()))
    });
}

fn heat(devices: &[String], variables: &[String]) -> String {
    let output = mpirun(
        devices,
        variables,
        &current_exe()
            .unwrap()
            .with_file_name("../examples/heat_mpi"),
        &["31"],
    );
    assert_eq!(
        output.matches(&format!(" of {}: ", devices.len())).count(),
        devices.len(),
        "{output}"
    );
    output
}

fn checksum(output: &str) -> &str {
    &output.split_once("checksum ").expect(output).1[..16]
}

#[test]
fn heat_has_the_same_bits_on_any_ranks_and_devices() {
    let alone = heat(&["cpu".into()], &[]);
    for devices in [
        vec!["cpu".into(); 2],
        vec!["cpu".into(); 4],
        mixed(2),
        mixed(3),
        mixed(4),
    ] {
        assert_eq!(
            checksum(&heat(&devices, &[])),
            checksum(&alone),
            "on {devices:?}"
        );
    }
}

#[test]
#[ignore = "needs an NVIDIA GPU, and mpicc"]
fn a_cuda_aware_mpi_is_given_device_pointers() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(
        folder.path().join("aware.c"),
        include_str!("data/cuda_aware.c"),
    )
    .unwrap();
    let built = Command::new("mpicc")
        .current_dir(&folder)
        .args(["aware.c", "-shared", "-fPIC", "-l:libcuda.so.1"])
        .status();
    assert!(built.expect("mpicc").success());
    let (devices, variables) = (
        vec!["cuda".into(); RANKS],
        [format!("LD_PRELOAD={}/a.out", folder.path().display())],
    );
    let output = heat(&devices, &variables);
    assert_eq!(output.matches("through device pointers").count(), RANKS);
    assert_eq!(checksum(&output), checksum(&heat(&["cpu".into()], &[])));
    for test in [
        "parts_with_gaps_are_sent_and_reduced",
        "halos_hold_their_neighbours_elements",
        "a_mistake_on_one_rank_leaves_no_other_waiting",
    ] {
        start(test, &devices, &variables);
    }
}
