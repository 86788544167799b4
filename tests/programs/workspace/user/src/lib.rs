#[test]
fn loses_an_update() {
    let count = std::sync::atomic::AtomicU32::new(0);
    std::thread::scope(|scope| {
        scope.spawn(|| counter::add_one(&count));
        counter::add_one(&count);
    });
    assert_eq!(count.into_inner(), numbers::two!());
}
