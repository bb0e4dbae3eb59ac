//! How much memory the operating system will let this process take.

use std::path::Path;

use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System};

/// For each version of Linux's control groups: where it is mounted, the files of a group's limit and
/// usage, and the prefix of the statistics that include the groups below.
const CONTROL_GROUPS: [[&str; 4]; 2] = [
    ["/sys/fs/cgroup", "memory.max", "memory.current", ""],
    ["/sys/fs/cgroup/memory", "memory.limit_in_bytes", "memory.usage_in_bytes", "total_"],
];

/// The bytes that a run may use: 15/16 of the least that the machine, the control group (a
/// container, a Slurm job) and `ulimit` allow. The first two are shared by the job's
/// `processes_on_host`, and `ulimit` holds for each process.
pub fn free_memory(processes_on_host: u64) -> u64 {
    let (machine, address_space_in_use) = machine_memory().unwrap_or((None, 0));
    let group = free_in_control_groups(&|path| std::fs::read_to_string(path).ok());
    let shared = [machine, group].into_iter().flatten().map(|bytes| bytes / processes_on_host);
    let least = shared.chain(free_address_space(address_space_in_use)).min().unwrap_or(u64::MAX);
    least - least / 16
}

/// The machine's free memory, and the size of this process's address space.
fn machine_memory() -> Option<(Option<u64>, u64)> {
    let mut system = System::new().ok()?;
    system.refresh_memory();
    let pid = sysinfo::get_current_pid().ok()?;
    let memory_only = ProcessRefreshKind::nothing().with_memory().without_tasks();
    let _ = system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, memory_only);
    let in_use = system.process(pid).map_or(0, |process| process.virtual_memory());
    Some((Some(system.available_memory()).filter(|&bytes| bytes > 0), in_use))
}

/// The least room in this process's control group and in those above it, whose usage includes this
/// group's siblings. sysinfo counts either no siblings, or also the file cache, which gives way.
fn free_in_control_groups(read: &dyn Fn(&Path) -> Option<String>) -> Option<u64> {
    let memberships = read("/proc/self/cgroup".as_ref())?;
    let in_hierarchy = |line: &str| {
        let (controllers, own_group) = line.split_once(':')?.1.split_once(":/")?;
        let version = [controllers.is_empty(), controllers.split(',').any(|one| one == "memory")];
        let [mount, limit, usage, prefix] = CONTROL_GROUPS[version.iter().position(|&is| is)?];
        let room_in = |group: &Path| {
            let read = |file| read(&Path::new(mount).join(group).join(file));
            let number = |file| read(file)?.trim().parse::<u64>().ok();
            let (limit, statistics) = (number(limit)?, read("memory.stat")?);
            let statistics =
                statistics.lines().filter_map(|line| line.strip_prefix(prefix)?.split_once(' '));
            let cache = statistics.filter(|one| matches!(one.0, "active_file" | "inactive_file"));
            let cache = cache.filter_map(|one| one.1.parse::<u64>().ok()).sum();
            Some(limit.saturating_sub(number(usage)?.saturating_sub(cache)))
        };
        Path::new(own_group).ancestors().filter_map(room_in).min()
    };
    memberships.lines().filter_map(in_hierarchy).min()
}

#[cfg(target_os = "linux")]
fn free_address_space(in_use: u64) -> Option<u64> {
    let limit = |resource: rlimit::Resource| resource.get_soft().ok();
    let least = limit(rlimit::Resource::AS)?.min(limit(rlimit::Resource::DATA)?);
    // glibc reserves 64 MiB for each thread, and a table that doubles reserves twice what it fills.
    let arenas = rayon::current_num_threads() as u64 * (64 << 20);
    Some(least.saturating_sub(in_use + arenas) / 2)
}

#[cfg(not(target_os = "linux"))]
fn free_address_space(_in_use: u64) -> Option<u64> {
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    fn free_with(files: &[(&str, &str)]) -> Option<u64> {
        free_in_control_groups(&|path| {
            Some(files.iter().find(|file| Path::new(file.0) == path)?.1.to_owned())
        })
    }

    #[test]
    fn siblings_count_against_a_control_group_and_the_file_cache_does_not() {
        let version_2 = [
            ("/proc/self/cgroup", "0::/job/step\n"),
            ("/sys/fs/cgroup/job/step/memory.max", "max\n"),
            ("/sys/fs/cgroup/job/step/memory.current", "10\n"),
            ("/sys/fs/cgroup/job/memory.max", "1000\n"),
            ("/sys/fs/cgroup/job/memory.current", "900\n"),
            (
                "/sys/fs/cgroup/job/memory.stat",
                "anon 600\nfile 300\nactive_file 100\ninactive_file 200\n",
            ),
        ];
        assert_eq!(free_with(&version_2), Some(400));
        assert_eq!(free_with(&version_2[..3]), None);
        // A container sees its own group at the mount point.
        let version_1 = [
            ("/proc/self/cgroup", "5:cpu,cpuacct:/other\n4:memory:/docker/abc\n"),
            ("/sys/fs/cgroup/memory/memory.limit_in_bytes", "1000\n"),
            ("/sys/fs/cgroup/memory/memory.usage_in_bytes", "500\n"),
            ("/sys/fs/cgroup/memory/memory.stat", "active_file 7\ntotal_active_file 50\n"),
        ];
        assert_eq!(free_with(&version_1), Some(550));
    }
}
