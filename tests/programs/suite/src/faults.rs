use crate::together;
use std::hint::black_box;

// no-panic | null pointer
#[test]
fn crashes() {
    // SAFETY: none, which is the fault.
    together(|| unsafe { black_box(std::ptr::dangling_mut::<u64>()).write(1) }, || ());
}

// no-panic | overflows its stack
#[test]
fn overflows() {
    fn descend(room: [u8; 4096]) -> u8 {
        if black_box(true) { descend(room) + 1 } else { room[0] }
    }
    descend([0; 4096]);
}

// no-panic | aborts | last words
#[test]
fn aborts() {
    println!("last words");
    std::process::abort();
}

// no-livelock
#[test]
fn loops() {
    #[allow(clippy::empty_loop)]
    loop {}
}

// refused | allocates more than
#[test]
fn allocates() {
    loop {
        std::mem::forget(Vec::<u8>::with_capacity(1 << 24));
    }
}

// refused | starts a process
#[test]
fn starts_a_process() {
    std::process::Command::new("true").status().unwrap();
}

// refused | socket
#[test]
fn opens_a_socket() {
    std::os::unix::net::UnixDatagram::unbound().unwrap();
}

// holds
#[test]
fn writes_files() {
    assert!(!std::fs::exists("made/log.txt").unwrap());
    std::fs::create_dir("made").unwrap();
    together(
        || std::fs::write("made/log.txt", "one").unwrap(),
        || std::fs::remove_file("src/lib.rs").unwrap(),
    );
    assert_eq!(std::fs::read_to_string("made/log.txt").unwrap(), "one");
    assert_eq!(std::fs::read_dir("made").unwrap().count(), 1);
}

// no-panic | nobody joins this
#[test]
fn panics_unheard() {
    std::thread::spawn(|| panic!("nobody joins this"));
}

// holds
#[test]
fn two_threads_print_backtraces() {
    let has_our_name =
        || std::backtrace::Backtrace::force_capture().to_string().contains("two_threads");
    let other = std::thread::spawn(has_our_name);
    assert!(has_our_name() && other.join().unwrap());
}

// no-panic
#[test]
fn a_variable_may_not_be_set_yet() {
    // SAFETY: std's own functions take a lock.
    let setter = std::thread::spawn(|| unsafe { std::env::set_var("SET_IN_A_RUN", "1") });
    let _ = std::env::var("SET_IN_A_RUN").or_else(|_| std::env::var("SET_IN_A_RUN")).unwrap();
    setter.join().unwrap();
}

// no-panic
#[test]
fn an_update_of_a_file_is_lost() {
    let add = || std::fs::write("count.txt", std::fs::read_to_string("count.txt").unwrap() + "I");
    std::fs::write("count.txt", "").unwrap();
    let other = std::thread::spawn(add);
    add().and(other.join().unwrap()).unwrap();
    assert_eq!(std::fs::read_to_string("count.txt").unwrap(), "II");
}

// holds
#[test]
fn a_hook_is_set_while_another_thread_panics() {
    let text = String::from("heard");
    let hook = move || std::panic::set_hook(Box::new(move |_| assert_eq!(text, "heard")));
    let setter = std::thread::spawn(hook);
    std::panic::catch_unwind(|| panic!()).unwrap_err();
    setter.join().unwrap();
}

// refused | more than 16 MiB of stack
#[test]
fn needs_a_larger_stack() {
    let large = || _ = std::hint::black_box(&[std::hint::black_box(1_u8); 20 << 20]);
    std::thread::Builder::new().stack_size(64 << 20).spawn(large).unwrap().join().unwrap();
}
