use proc_macro::TokenStream;

#[proc_macro]
pub fn two(_: TokenStream) -> TokenStream {
    "2".parse().unwrap()
}

#[test]
fn is_never_run() {
    panic!("it has run");
}
