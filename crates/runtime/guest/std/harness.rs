//! Runs one test, or a `main`, and stands in for the functions of std that the loader replaces.

use crate::runtime::{self, fail, text_of};
use std::io::Write;
use std::panic::{self, RefUnwindSafe, catch_unwind};
use test::{ShouldPanic, TestDescAndFn, TestFn};

#[inline(never)]
pub fn run_tests(tests: &[&TestDescAndFn]) {
    let Some(test) = tests.get(runtime::riffle_chosen_test()) else {
        for TestDescAndFn { desc, .. } in tests {
            let name = desc.name.as_slice();
            // SAFETY: the pointer and the length are those of the name.
            unsafe {
                runtime::riffle_list_test(
                    name.as_ptr(),
                    name.len(),
                    desc.ignore,
                    desc.should_panic != ShouldPanic::No,
                )
            };
        }
        return;
    };
    let (TestFn::StaticTestFn(code), test::TestName::StaticTestName(name)) =
        (&test.testfn, &test.desc.name)
    else {
        return;
    };
    crate::thread::set_name(name);
    match (catch_unwind(code), test.desc.should_panic) {
        (Ok(Ok(())), ShouldPanic::No) => {}
        (Ok(Err(message)), _) => fail(&message, true),
        (Err(payload), ShouldPanic::No) => fail(text_of(&*payload), true),
        // `riffle::check` panics if any schedule fails, so riffle turns the verdict round.
        (Ok(Ok(())), _) if runtime::riffle_has_own_check() => {}
        (Err(payload), _) if runtime::riffle_has_own_check() => fail(text_of(&*payload), true),
        (Ok(Ok(())), _) => fail("the test did not panic, as it should", true),
        (Err(payload), ShouldPanic::YesWithMessage(expected))
            if !text_of(&*payload).contains(expected) =>
        {
            fail(
                &format!("the panic {:?} does not contain {expected:?}", text_of(&*payload)),
                true,
            );
        }
        (Err(_), _) => {}
    }
}

#[unsafe(no_mangle)]
pub fn riffle_start_rust(main: &(dyn Fn() -> i32 + Sync + RefUnwindSafe)) -> isize {
    panic::set_hook(Box::new(|info| {
        let place = info.location().map(|it| format!(" ({}:{})", it.file(), it.line()));
        let message = format!(
            "{}{}",
            info.payload_as_str().unwrap_or("a panic without a message"),
            place.unwrap_or_default()
        );
        // SAFETY: the pointer and the length are those of the message.
        unsafe { runtime::riffle_note_panic(message.as_ptr(), message.len()) };
        crate::panic::call_hook(info);
    }));
    crate::thread::set_name("main");
    catch_unwind(main).unwrap_or_else(|payload| {
        fail(text_of(&*payload), true);
        101
    }) as isize
}

#[unsafe(no_mangle)]
pub fn riffle_print(arguments: std::fmt::Arguments<'_>) {
    crate::io::stdout().write_fmt(arguments).expect("it cannot fail");
}

#[unsafe(no_mangle)]
pub fn riffle_eprint(arguments: std::fmt::Arguments<'_>) {
    crate::io::stderr().write_fmt(arguments).expect("it cannot fail");
}
