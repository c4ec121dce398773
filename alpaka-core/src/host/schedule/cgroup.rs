//! The memory that Linux's control groups allow this process.

use std::fs::read_to_string;
use std::path::Path;

/// The lowest limit of the process's group and those above it, in bytes. `root` is where `proc` and `sys` are.
pub fn memory_limit(root: &Path) -> Option<u64> {
    let groups = read_to_string(root.join("proc/self/cgroup")).ok()?;
    let limit = |line: &str| {
        let (controllers, group) = line.split_once(':')?.1.split_once(':')?;
        let (mount, files) = if controllers.is_empty() {
            ("sys/fs/cgroup", &["memory.max", "memory.high"][..])
        } else if controllers.split(',').any(|name| name == "memory") {
            ("sys/fs/cgroup/memory", &["memory.limit_in_bytes"][..])
        } else {
            return None;
        };
        // A container may have its own group at the mount, whatever the path says.
        let folders = Path::new(group.trim_start_matches('/')).ancestors();
        folders
            .flat_map(|folder| {
                files
                    .iter()
                    .map(move |file| root.join(mount).join(folder).join(file))
            })
            .filter_map(|file| read_to_string(file).ok()?.trim().parse().ok())
            .min()
    };
    groups.lines().filter_map(limit).min()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn limit_of(groups: &str, files: &[(&str, &str)]) -> Option<u64> {
        let root = tempfile::tempdir().unwrap();
        let limits = files
            .iter()
            .map(|(file, text)| (format!("sys/fs/cgroup/{file}"), *text));
        for (file, text) in limits.chain([("proc/self/cgroup".into(), groups)]) {
            let file = root.path().join(file);
            std::fs::create_dir_all(file.with_file_name("")).unwrap();
            std::fs::write(file, text).unwrap();
        }
        memory_limit(root.path())
    }

    #[test]
    fn the_lowest_limit_above_the_process_counts() {
        let (own, parent) = (
            ("job/step/memory.max", "max\n"),
            ("job/memory.max", "4096\n"),
        );
        assert_eq!(limit_of("0::/job/step\n", &[own]), None);
        assert_eq!(limit_of("0::/job/step\n", &[own, parent]), Some(4096));
        assert_eq!(limit_of("0::/other\n", &[own, parent]), None);
        assert_eq!(
            limit_of("0::/job\n", &[parent, ("job/memory.high", "1024\n")]),
            Some(1024)
        );
        let first_version = "5:cpu:/\n4:memory:/docker/1f\n0::/\n";
        assert_eq!(
            limit_of(first_version, &[("memory/memory.limit_in_bytes", "8192\n")]),
            Some(8192)
        );
    }
}
