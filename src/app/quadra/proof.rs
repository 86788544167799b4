//! All that `verify quadra` checks: each variant, the ending, and loom's second opinion.

use crate::app::cli::game::Proof;
use crate::app::inquiry::{Engine, Inquiry};
use crate::models::quadra::ending::{DEALS_TRIED, Ranks, check_premises, find_endless_deal};
use crate::models::quadra::game::{BOUNDED_LEAD, Rules};
use crate::models::quadra::recipe::{Setting, variants};
use crate::models::quadra::{Outcome, Patient, Size, Strategy, Variant, recipe, seat_name};
use riffle_base::Flags;
use riffle_base::phrase::{Phrase, phrase, plural};
use riffle_base::property::{ENDS, NO_STARVATION};
use riffle_base::results::{Check, Findings, Trace, Verdict};
use riffle_base::{Error, Result};
use riffle_model::Model;
use std::collections::BTreeSet;
use std::panic::resume_unwind;

/// The engine of `ends` for any deal: the argument of `models/quadra/ending.rs`.
const ARGUMENT: &str = "argument";

/// Only the symbolic engine can prove such a table, on one core. So the variants get one each.
const PLAYERS_OF_A_LARGE_TABLE: usize = 12;

/// The tables on which loom checks the explorer's verdict: the smallest, and the real one.
const SECOND_OPINIONS: [SecondOpinion; 2] = [
    SecondOpinion { players: 2, preemptions: None },
    SecondOpinion { players: 4, preemptions: Some(1) },
];

struct SecondOpinion {
    players: usize,
    preemptions: Option<u8>,
}

/// Checks each variant that `flags` ask for.
pub(crate) fn prove(flags: &Flags, inquiry: &Inquiry) -> Result<Proof> {
    for other in ["deal", "moves"] {
        if flags.get("seed").is_some() && flags.get(other).is_some() {
            return Err(Error::input(format!(
                "--seed picks a deal, so it cannot go with --{other}"
            )));
        }
    }
    let variants = variants(flags)?;
    let of_variant = |variant| prove_variant(&flags.clone().with("variant", variant), inquiry);
    let setting = Setting::read(&flags.clone().with("variant", variants[0]))?;
    let is_large = setting.deal.is_none() && setting.rules.players >= PLAYERS_OF_A_LARGE_TABLE;
    let proofs: Result<Vec<Proof>> = match variants[..] {
        [one, other] if is_large && inquiry.explorer.job_count() > 1 => {
            let (first, second) = std::thread::scope(|scope| {
                let second = scope.spawn(|| of_variant(other));
                (of_variant(one), second.join())
            });
            [first, second.unwrap_or_else(|panic| resume_unwind(panic))].into_iter().collect()
        }
        _ => variants.iter().copied().map(of_variant).collect(),
    };
    let mut whole = Proof::default();
    for Proof { findings, winners, omission } in proofs? {
        whole.findings.checks.extend(findings.checks);
        whole.winners = winners.filter(|_| variants.len() == 1);
        whole.omission = omission;
    }
    Ok(whole)
}

fn prove_variant(flags: &Flags, inquiry: &Inquiry) -> Result<Proof> {
    let setting = Setting::read(flags)?;
    let is_any_deal = setting.deal.is_none() && setting.moves.is_none();
    let mut proof = Proof::default();
    proof.findings = match (is_any_deal, inquiry.engine) {
        (true, Some(Engine::Loom)) => {
            let moves = moves_for_loom(setting.variant(), setting.rules.players);
            with_loom(&flags.clone().with("moves", moves), inquiry)?
        }
        (false, Some(Engine::Loom)) => with_loom(flags, inquiry)?,
        (true, Some(Engine::C11)) => {
            inquiry.run(&recipe().model(&flags.clone().with("moves", 1))?)?
        }
        (true, _) => {
            proof.omission = omission(setting.rules, inquiry);
            any_deal(flags, &setting, inquiry)?
        }
        (false, _) => inquiry.run(&recipe().model(flags)?)?,
    };
    proof.winners = setting.deal.as_ref().and_then(|_| winners(&proof.findings));
    Ok(proof)
}

/// Everybody who wins on some schedule. A search that was cut short may have missed somebody.
fn winners(findings: &Findings) -> Option<Vec<String>> {
    if findings.checks.iter().any(|check| check.verdict == Verdict::Incomplete) {
        return None;
    }
    let outcomes = findings.outcomes::<Outcome>();
    let seats: BTreeSet<usize> = outcomes.iter().filter_map(|outcome| outcome.winner).collect();
    Some(seats.into_iter().map(seat_name).collect())
}

fn size_of_deck(rules: Rules) -> Result<Size> {
    Size::new(rules.players, None, rules.copies, rules.pile)
}

/// Why the proof for any deal leaves out `ends`, if it does.
fn omission(rules: Rules, inquiry: &Inquiry) -> Option<Phrase> {
    if inquiry.only.is_some() || size_of_deck(rules).is_ok() {
        return None;
    }
    Some(phrase!("ends is not checked for any strategy, because no deck fits this table"))
}

/// In hand of four nobody can have to wait before the second move. Two players are run without a
/// bound, where that move costs half a million executions.
fn moves_for_loom(variant: Variant, players: usize) -> u32 {
    if variant == Variant::Four && players > 2 { 2 } else { 1 }
}

/// loom sees no cycle, so to it starvation is a run that does not end, or too long a lead.
fn with_loom(flags: &Flags, inquiry: &Inquiry) -> Result<Findings> {
    let rules = Setting::read(flags)?.rules;
    let only_starvation = inquiry.asks_only(NO_STARVATION);
    let mut inquiry = inquiry.clone();
    inquiry.engine = Some(Engine::Loom);
    if only_starvation {
        // The lead is a property of its own, and is needed too.
        inquiry.only = None;
    }
    if rules.players > 2 {
        // Without a bound, loom does not finish even one move of three players.
        inquiry.preemptions.get_or_insert(1);
    }
    let mut findings = inquiry.run(&recipe().model(flags)?)?;
    count_lead_as_starvation(&mut findings.checks, rules);
    if only_starvation {
        findings.checks.retain(|check| check.property == NO_STARVATION);
    }
    Ok(findings)
}

fn count_lead_as_starvation(checks: &mut Vec<Check>, rules: Rules) {
    let position = |property| checks.iter().position(|check| check.property == property);
    let Some(starvation) = position(NO_STARVATION) else { return };
    let Some(lead) = position(BOUNDED_LEAD) else { return };
    if checks[lead].verdict == Verdict::Violated {
        checks[lead].property = NO_STARVATION.to_owned();
        checks.swap(lead, starvation);
    }
    checks.remove(lead);
    for check in checks {
        check.set_scope(phrase!(
            "{scope}; no-starvation means that every run ends and nobody is more than {moves} ahead of a neighbour",
            scope = check.wording().scope,
            moves = plural!(rules.capacity(), "{count} move", "{count} moves"),
        ));
    }
}

fn any_deal(flags: &Flags, setting: &Setting, inquiry: &Inquiry) -> Result<Findings> {
    let only_ends = inquiry.asks_only(ENDS);
    let mut of_protocol = inquiry.clone();
    if only_ends {
        // The argument for the ending rests on the protocol, so that is checked in any case.
        of_protocol.only = None;
    }
    let model = recipe().model(flags)?;
    let mut findings = of_protocol.run(&model)?;
    prefer_starvation_during_the_match(&mut findings, &model, setting.rules, &of_protocol)?;
    let size = size_of_deck(setting.rules);
    if only_ends {
        findings.checks = vec![ending(flags, setting, size?, &findings, inquiry)?];
    } else if inquiry.only.is_none() && findings.verdict() == Verdict::Holds {
        // A table that no deck fits has no deal that could fail to end.
        if let Ok(size) = size {
            findings.checks.push(ending(flags, setting, size, &findings, inquiry)?);
        }
        for opinion in SECOND_OPINIONS {
            let mut checks = opinion.checks(setting.rules, inquiry)?;
            checks.retain(|check| findings.check(&check.property).is_some());
            findings.checks.extend(checks);
        }
    }
    Ok(findings)
}

/// With blank cards anybody may win at once, so the shortest cycle tends to come after a claim.
/// One in the middle of the match is what a reader means by starvation, so it takes that place.
fn prefer_starvation_during_the_match(
    findings: &mut Findings,
    model: &Model,
    rules: Rules,
    inquiry: &Inquiry,
) -> Result<()> {
    let is_cycle = |trace: &Trace| trace.cycle_start().is_some();
    let starvation = findings.check(NO_STARVATION).and_then(|check| check.counterexample.as_ref());
    if !starvation.is_some_and(is_cycle) {
        return Ok(());
    }
    let inquiry = Inquiry { only: Some(NO_STARVATION.to_owned()), ..inquiry.clone() };
    let unwon = inquiry.run(&rules.before_any_set())?;
    let Some(found) = unwon.counterexample() else { return Ok(()) };
    // The replay shows that the whole model has this run too.
    let story = found.replay(model)?.trace()?;
    for check in &mut findings.checks {
        if check.property == NO_STARVATION {
            check.counterexample = Some(story.clone());
        } else {
            // Such a cycle is after the claim, and would be told in place of this one if shorter.
            check.counterexample.take_if(|trace| is_cycle(trace));
        }
    }
    Ok(())
}

impl SecondOpinion {
    fn checks(&self, rules: Rules, inquiry: &Inquiry) -> Result<Vec<Check>> {
        let flags = Flags::new()
            .with("variant", rules.variant)
            .with("copies", rules.copies)
            .with("pile", rules.pile)
            .with("players", self.players)
            .with("moves", moves_for_loom(rules.variant, self.players));
        let inquiry = Inquiry { preemptions: self.preemptions, ..inquiry.clone() };
        Ok(with_loom(&flags, &inquiry)?.checks)
    }
}

/// Whether the strategy ends on every deal: by the argument, or else refuted by one deal.
fn ending(
    flags: &Flags,
    setting: &Setting,
    size: Size,
    protocol: &Findings,
    inquiry: &Inquiry,
) -> Result<Check> {
    let variant = setting.variant();
    let strategy = &*setting.strategy;
    let scope = phrase!(
        "{table}, any deal, {strategy}",
        table = setting.rules.subject(),
        strategy = strategy.name()
    );
    let mut check = Check::new(ENDS, Verdict::Incomplete, ARGUMENT, &scope);
    // Nothing is known of how a student's program treats ranks.
    let is_reduced =
        strategy.name() == Patient.name() && Ranks::All.give_too_many_cases(size, variant);
    let ranks = if is_reduced { Ranks::Representative } else { Ranks::All };
    match check_premises(size, variant, strategy, ranks, || inquiry.may_go_on()) {
        Ok(cases) if protocol.verdict() == Verdict::Holds => {
            check.verdict = Verdict::Holds;
            check.set_scope(plural!(
                cases,
                "{scope}: the argument's premises, on all {count} case of seat, hand and memory",
                "{scope}: the argument's premises, on all {count} cases of seat, hand and memory",
                scope
            ));
            let starvation = protocol.check(NO_STARVATION).expect("the whole table was checked");
            for assumption in starvation.wording().assumptions {
                check.assume(assumption);
            }
            check.assume(phrase!("piles that keep their order"));
            if is_reduced {
                check.assume(phrase!("that the strategy treats the ranks of other seats alike"));
            }
        }
        Ok(_) => check.set_reason(phrase!("the argument needs a table that is proved correct")),
        Err(_) if !inquiry.may_go_on() => {
            check.set_reason(phrase!("the time limit was reached, or it was interrupted"));
        }
        Err(obstacle) => match find_endless_deal(size, variant, strategy, || inquiry.may_go_on()) {
            Some(deal) => match refutation(&flags.clone().with("deal", deal), inquiry)? {
                Some(refuted) => return Ok(refuted),
                None => check.set_reason(phrase!("the search of an endless deal was cut short")),
            },
            None => check.set_reason(phrase!(
                "{obstacle}, and no endless deal turned up in at most {deals} deals",
                obstacle,
                deals = Phrase::number(DEALS_TRIED)
            )),
        },
    }
    crate::models::quadra::program::check()?;
    Ok(check)
}

/// The explorer's proof that the deal in `flags` does not end, with its story.
fn refutation(flags: &Flags, inquiry: &Inquiry) -> Result<Option<Check>> {
    let findings = inquiry.explorer().only(ENDS).run(&recipe().model(flags)?)?;
    Ok(findings.checks.into_iter().find(|check| check.verdict == Verdict::Violated))
}
