//! A machine with made-up drivers: a folder of libraries, which a child process finds before the system's.

use std::process::Command;
use std::{env, fs, thread};
use tempfile::TempDir;

pub struct Driver {
    library: &'static str,
    /// C, for the functions that list devices.
    mock: &'static str,
    /// The back end's declarations, which name all the others.
    declarations: &'static str,
    prefix: &'static str,
}

pub const CUDA: Driver = Driver {
    library: "libcuda.so.1",
    mock: include_str!("cuda.c"),
    declarations: include_str!("../../alpaka-backends/src/cuda/driver/api.rs"),
    prefix: "cu",
};

pub const OPENCL: Driver = Driver {
    library: "libOpenCL.so.1",
    mock: include_str!("opencl.c"),
    declarations: include_str!("../../alpaka-backends/src/opencl/driver/ffi.rs"),
    prefix: "cl",
};

const VULKAN: &str = "libvulkan.so.1";

impl Driver {
    fn functions_but(&self, missing: &[&str]) -> impl Iterator<Item = &'static str> {
        let lines = self.declarations.lines();
        lines
            .filter_map(|line| Some(line.trim().strip_prefix("fn ")?.split_once('(')?.0))
            .filter(|name| name.starts_with(self.prefix) && !missing.contains(name))
    }
}

fn path_of(library: &str) -> String {
    let mut search = Command::new("cc");
    search.arg(format!("-print-file-name={library}"));
    let path = String::from_utf8(search.output().unwrap().stdout).unwrap();
    assert!(path.starts_with('/'), "there is no {path}");
    path.trim().into()
}

pub struct Machine(TempDir);

impl Machine {
    /// One on which no library loads, as the system's loader gives up at an empty file.
    pub fn bare() -> Self {
        let folder = tempfile::tempdir().unwrap();
        for library in [CUDA.library, OPENCL.library, VULKAN] {
            fs::write(folder.path().join(library), "").unwrap();
        }
        Self(folder)
    }

    /// Adds a mock that lacks the `missing` functions. Those that it does not define fail.
    pub fn with(self, driver: Driver, missing: &[&str]) -> Self {
        let mut source = driver.mock.to_owned();
        for name in driver.functions_but(missing) {
            if !driver.mock.contains(&format!(" {name}(")) {
                source += &format!("int {name}(void) {{ return 999; }}\n");
            }
        }
        self.with_library(driver.library, &source)
    }

    /// Adds the system's own library, less the `missing` functions.
    pub fn with_real(self, driver: Driver, missing: &[&str]) -> Self {
        let mut source = format!(
            "#include <dlfcn.h>
            static void *real;
            __attribute__((constructor)) static void open_real(void) {{ real = dlopen({:?}, RTLD_LAZY); }}\n",
            path_of(driver.library)
        );
        for name in driver.functions_but(missing) {
            source += &format!(
                "static void *find_{name}(void) {{ return dlsym(real, {name:?}); }}
                void {name}(void) __attribute__((ifunc(\"find_{name}\")));\n"
            );
        }
        self.with_library(driver.library, &source)
    }

    /// Adds the system's loader of Vulkan, whose device a child can lose.
    pub fn with_losable_vulkan(self) -> Self {
        let real = format!("#define REAL_LOADER {:?}\n", path_of(VULKAN));
        self.with_library(VULKAN, &(real + include_str!("vulkan.c")))
    }

    fn with_library(self, library: &str, source: &str) -> Self {
        fs::write(self.0.path().join("mock.c"), source).unwrap();
        let mut compiler = Command::new("cc");
        compiler.args(["-shared", "-fPIC", "mock.c", "-o", library]);
        assert!(compiler.current_dir(&self.0).status().unwrap().success());
        self
    }

    /// What the calling test writes to stderr, when it runs again in a child on this machine.
    pub fn output(&self, variables: &[(&str, &str)]) -> String {
        let output = Command::new(env::current_exe().unwrap())
            .args(["--nocapture", "--include-ignored", "--exact"])
            .arg(thread::current().name().unwrap())
            .env("ALPAKA_TEST_CHILD", "1")
            .env("LD_LIBRARY_PATH", self.0.path())
            .envs(
                ["ALPAKA_DEVICE", "ALPAKA_NO_CPU_FALLBACK", "ACC_DEVICE_TYPE"]
                    .map(|name| (name, "")),
            )
            .envs(variables.iter().copied())
            .output()
            .unwrap();
        let stderr = String::from_utf8(output.stderr).unwrap();
        assert!(output.status.success(), "{}: {stderr}", output.status);
        stderr
    }
}

/// In a child, writes what `question` gives or its error, and exits. In the test run, does nothing.
pub fn children_answer(question: impl FnOnce() -> alpaka::Result<String>) {
    if env::var_os("ALPAKA_TEST_CHILD").is_some() {
        eprint!("{}", question().unwrap_or_else(|error| error.to_string()));
        std::process::exit(0);
    }
}
