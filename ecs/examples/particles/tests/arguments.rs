use super::{options, scratch_file};
use crate::options::Options;
use crate::report::grouped;
use crate::{memory, snapshot};

#[test]
fn counts_are_read_as_people_write_them() {
    for text in ["20m", "20M", "20_000_000", "20000000", "20000k", "2e7"] {
        assert_eq!(options(&format!("--count {text}")).count, 20_000_000);
    }
    assert_eq!(options("--count=8.2m").count, 8_200_000);
    assert_eq!(grouped(8_200_050), "8,200,050");
}

#[test]
fn bad_arguments_are_refused_by_name_in_one_line() {
    let counts = ["0", "-5", "1.5", "lots", "", "nan", "5000m", "1,5m"].map(|count| ["--count", count]);
    let others = [["--size", "0"], ["--threads", "0"], ["--layout", "ring"], ["--layout", "picture"], ["--fast", ""]];
    for [flag, value] in counts.into_iter().chain(others) {
        let error = Options::parse([flag, value]).err().expect(value).to_string();
        assert!(error.contains(flag) && error.contains(value) && !error.contains('\n'), "{error}");
    }
}

#[test]
fn more_than_fits_in_memory_is_refused() {
    let error = memory::check(&options("--count 4000m --size 16384x16384 --threads 1024")).unwrap_err().to_string();
    assert!(error.starts_with("4,000,000,000 particles") && error.contains("2622.20 GB"), "{error}");
    memory::check(&options("")).unwrap();
}

#[test]
fn the_png_path_is_tried_without_a_trace() {
    let path = scratch_file("kept.png");
    assert!(snapshot::check(&path.join("below.png")).unwrap_err().to_string().contains("below.png"));
    snapshot::check(&path).unwrap();
    assert!(!path.exists());

    std::fs::write(&path, "earlier").unwrap();
    snapshot::check(&path).unwrap();
    assert_eq!(std::fs::read_to_string(&path).unwrap(), "earlier");
    std::fs::remove_file(path).unwrap();
}

#[test]
fn the_png_path_may_not_promise_another_format() {
    assert!(snapshot::check(&scratch_file("frame.gif")).unwrap_err().to_string().contains("only PNG"));
    snapshot::check(&scratch_file("frame.PNG")).unwrap();
}
