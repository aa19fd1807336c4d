//! What one call may use up.

use super::Lab;

#[test]
fn every_way_of_growing_a_file_counts_against_the_limit() {
    let scripts = [
        "fill @/work/b 70000",
        "fill @/work/b 40000; fill @/work/c 40000",
        "resize @/work/b 200000",
        "raw open-to-write @/work/c; raw write 200000 x",
        "raw open-to-write @/work/a.txt; raw stream 200000 x",
        &Vec::from_iter((0..200).map(|n| format!("claim @/work/{n}.part; remove @/work/{n}.part")))
            .join(";"),
    ];
    let mut lab = Lab::new("write = ['@/work']\n[limits]\nfile_writes = '64KiB'");
    for script in scripts {
        let error = lab.fails(script);
        assert!(error.contains("limits.file_writes"), "{error}");
        let sizes = lab
            .snapshot()
            .into_iter()
            .filter(|(path, _)| path.starts_with(lab.path("work")));
        assert!(
            sizes
                .filter_map(|(_, facts)| facts)
                .all(|(size, _)| size <= 65536),
            "{script}"
        );
    }
    assert!(lab.fails(scripts[4]).contains("quota"));
    lab.ok("fill @/work/b 60000");

    lab.grant("write = ['@/work']");
    for script in scripts {
        lab.ok(script);
    }
    let error = lab.fails(&format!(
        "raw open-to-write @/work/b; raw write {} x",
        u64::MAX
    ));
    assert!(error.contains("limits.file_writes"), "{error}");
}

#[test]
fn open_handles_are_bounded() {
    let mut lab = Lab::writing_work();
    lab.ok("hold @/work/a.txt 256; hold @/work/a.txt 256");
    lab.never("hold @/work/a.txt 257", "256 files and folders open");
    lab.never("hold @/work 257", "256 files and folders open");
}

#[test]
fn one_read_is_bounded_and_a_large_file_still_arrives() {
    let mut lab = Lab::writing_work();
    let script = "fill @/work/b 3000000; raw open @/work/b; raw read-size; size @/work/b";
    assert_eq!(lab.ok(script), "1048576\n3000000");
}
