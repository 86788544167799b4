//! Your own model, with riffle's command line:
//!
//! ```console
//! cargo run --example bank -- verify bank --accounts 3 --fault payer-first
//! ```

use riffle::sync::Mutex;
use riffle::{Flags, Model, Recipe, System, note};
use std::process::ExitCode;

const OPENING_BALANCE: u32 = 10;

fn transfer(accounts: &[Mutex<u32>], from: usize, to: usize, payer_first: bool) {
    let (mut payer, mut payee);
    if payer_first || from < to {
        payer = accounts[from].lock();
        payee = accounts[to].lock();
    } else {
        payee = accounts[to].lock();
        payer = accounts[from].lock();
    }
    *payer -= 1;
    *payee += 1;
    note!("moves 1 from account {from} to account {to}");
}

fn bank(flags: &Flags) -> riffle::Result<Model> {
    let count = flags.number("accounts", 2..=8)?;
    let payer_first = flags.fault() == Some("payer-first");
    Ok(Model::new("bank", move || {
        let open = |number| Mutex::named(format!("account {number}"), OPENING_BALANCE);
        let mut system = System::new((0..count).map(open).collect::<Vec<_>>());
        for from in 0..count {
            system.thread(format!("clerk {from}"), move |accounts| {
                transfer(accounts, from, (from + 1) % count, payer_first);
            });
        }
        system.at_end("all-even", |accounts| {
            accounts.iter().all(|account| *account.lock() == OPENING_BALANCE)
        });
        system
    }))
}

fn main() -> ExitCode {
    riffle::cli::main_for([Recipe::new("bank", "Clerks pass money round a ring", bank)
        .flag("accounts", 2, "the number of accounts")
        .fault("payer-first", "a transfer locks the payer's account first")])
}
