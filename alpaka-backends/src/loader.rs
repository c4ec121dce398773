//! Loading a driver's library at run time, so that one program starts on any machine.

use libloading::Library;
use std::error::Error;
use std::fmt;

/// Why a driver's functions cannot be called.
pub enum Failure {
    NoLibrary {
        library: &'static str,
        reason: String,
    },
    NoFunction {
        library: &'static str,
        function: &'static str,
    },
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoLibrary { library, reason } => write!(f, "cannot load {library} ({reason})"),
            Self::NoFunction { library, function } => {
                write!(f, "{library} lacks the function {function}")
            }
        }
    }
}

/// A library that is never unloaded, because drivers leave threads and exit handlers behind.
pub struct Loaded {
    name: &'static str,
    library: &'static Library,
}

impl Loaded {
    pub fn open(name: &'static str) -> Result<Self, Failure> {
        // SAFETY: this runs the driver's initialisers, as the start of a program that links it would.
        match unsafe { Library::new(name) } {
            Ok(library) => Ok(Self {
                name,
                library: Box::leak(Box::new(library)),
            }),
            Err(error) => {
                // On Windows the system's words are in the source, and on Unix they repeat the name.
                let reason = error.source().unwrap_or(&error).to_string();
                Err(Failure::NoLibrary {
                    library: name,
                    reason: reason.trim_start_matches(&format!("{name}: ")).into(),
                })
            }
        }
    }

    /// # Safety
    ///
    /// `F` is the type of a pointer to that function.
    pub unsafe fn find<F: Copy>(&self, function: &'static str) -> Result<F, Failure> {
        // SAFETY: the caller's promise. The pointer stays valid, as the library stays loaded.
        let symbol = unsafe { self.library.get::<F>(function.as_bytes()) };
        symbol.map(|found| *found).map_err(|_| Failure::NoFunction {
            library: self.name,
            function,
        })
    }
}

/// Declares the functions of a library, and `load`, which must have succeeded before any is called.
///
/// A required function becomes an `unsafe fn` of its name. An optional one becomes a function without
/// parameters, which gives its pointer if the library has it.
#[cfg(any(feature = "cuda", feature = "opencl"))]
macro_rules! functions {
    (
        library = $library:expr;
        required { $(fn $name:ident($($param:ident: $type:ty),* $(,)?) -> $result:ty;)* }
        optional { $(fn $extra:ident($($extra_param:ident: $extra_type:ty),* $(,)?) -> $extra_result:ty;)* }
    ) => {
        #[allow(non_snake_case, reason = "the library's names")]
        struct Table {
            $($name: unsafe extern "system" fn($($type),*) -> $result,)*
            $($extra: Option<unsafe extern "system" fn($($extra_type),*) -> $extra_result>,)*
        }

        static TABLE: std::sync::LazyLock<std::result::Result<Table, $crate::loader::Failure>> =
            std::sync::LazyLock::new(|| {
                let loaded = $crate::loader::Loaded::open($library)?;
                // SAFETY: each field has the type that is declared for the function of its name.
                unsafe {
                    Ok(Table {
                        $($name: loaded.find(stringify!($name))?,)*
                        $($extra: loaded.find(stringify!($extra)).ok(),)*
                    })
                }
            });

        /// Loads the library, in the first call.
        pub fn load() -> std::result::Result<(), &'static $crate::loader::Failure> {
            TABLE.as_ref().map(drop)
        }

        fn table() -> &'static Table {
            TABLE.as_ref().ok().expect("a back end loads its driver before it lists devices")
        }

        $(
            #[allow(non_snake_case, clippy::too_many_arguments, reason = "the library's signatures")]
            pub unsafe fn $name($($param: $type),*) -> $result {
                // SAFETY: the caller keeps the rules of the library's function.
                unsafe { (table().$name)($($param),*) }
            }
        )*

        $(
            #[allow(non_snake_case, clippy::type_complexity, reason = "the library's signatures")]
            pub fn $extra() -> Option<unsafe extern "system" fn($($extra_param: $extra_type),*) -> $extra_result> {
                table().$extra
            }
        )*
    };
}

#[cfg(any(feature = "cuda", feature = "opencl"))]
pub(crate) use functions;
