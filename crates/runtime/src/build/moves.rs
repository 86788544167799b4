//! Instruments the accesses that gcc's sanitizer leaves out, in its unoptimised assembly.
//!
//! It sees no struct that a call takes or gives by value, as in `table = draw()`. So each move gets a
//! hook of ours, unless it surely has one of the sanitizer's. To have both does no harm.

use crate::memory::access::{REPEATED, WRITES};

/// The hook finds its address in `r11`, and its call needs the space below the stack pointer.
pub const FLAGS: [&str; 2] = ["-ffixed-r11", "-mno-red-zone"];

struct Instruction<'a> {
    mnemonic: &'a str,
    operands: Vec<&'a str>,
}

/// An operand in memory.
#[derive(Clone, Copy)]
struct Use<'a> {
    operand: &'a str,
    writes: bool,
}

impl<'a> Instruction<'a> {
    fn parse(line: &'a [u8]) -> Option<Self> {
        let text = str::from_utf8(line).ok()?.strip_prefix('\t')?.trim_end();
        let (mnemonic, operands) = text.split_once('\t').unwrap_or((text, ""));
        // A comma inside an address has no space after it.
        (!text.starts_with('.'))
            .then(|| Self { mnemonic, operands: operands.split(", ").collect() })
    }

    fn callee(&self) -> Option<&'a str> {
        (self.mnemonic == "call").then(|| self.operands[0])
    }

    /// Leaves out the table of addresses, thread-locals and the arguments of calls.
    fn memory(&self) -> Option<Use<'a>> {
        let is_data =
            |it: &&str| it.ends_with(')') && !it.contains(['@', ':', '*']) && !it.contains("%rsp");
        let index =
            self.operands.iter().position(is_data).filter(|_| !self.mnemonic.starts_with("lea"))?;
        Some(Use {
            operand: self.operands[index],
            writes: index > 0 && index + 1 == self.operands.len(),
        })
    }

    /// The offset in the frame whose address it takes.
    fn lent_offset(&self) -> Option<i64> {
        match (self.mnemonic, &self.operands[..]) {
            ("leaq", [address, _]) => frame_offset(address),
            ("addq", ["%rbp", _]) => Some(i64::MIN),
            _ => None,
        }
    }

    /// `None` unless it only moves data.
    fn moved_bytes(&self) -> Option<u64> {
        Some(match self.mnemonic {
            "movb" | "movzbl" | "movzbw" | "movsbl" | "movsbq" => 1,
            "movw" | "movzwl" | "movswl" | "movswq" => 2,
            "movl" | "movslq" | "movd" | "movss" => 4,
            "movq" | "movsd" | "movlps" | "movhps" | "pushq" => 8,
            "movups" | "movaps" | "movdqu" | "movdqa" => 16,
            _ => return None,
        })
    }
}

fn frame_offset(operand: &str) -> Option<i64> {
    Some(operand.split_once("(%rbp")?.0.parse().unwrap_or(0))
}

fn is_hook(callee: &str) -> bool {
    callee.starts_with("__tsan_") && !callee.starts_with("__tsan_atomic")
}

/// The instruction after the call does nothing, and holds the shape of the access.
fn hook(operand: &str, shape: u64) -> String {
    format!(
        "\tleaq\t{operand}, %r11\n\tcall\triffle_move@PLT\n\t.byte\t0x0f, 0x1f, 0x80\n\t.long\t{shape}\n"
    )
}

/// The lines of a function, with the compiler's own instructions among them.
fn instructions<'a>(lines: &[&'a [u8]]) -> Vec<Option<Instruction<'a>>> {
    let mut is_inline = false;
    let parse = |&line: &&'a [u8]| {
        is_inline = line.starts_with(b"#APP") || is_inline && !line.starts_with(b"#NO_APP");
        Instruction::parse(line).filter(|_| !is_inline)
    };
    lines.iter().map(parse).collect()
}

/// What must come before each line of a function.
fn hooks_for(code: &[Option<Instruction>]) -> Vec<String> {
    let lowest_lent = code.iter().flatten().filter_map(Instruction::lent_offset).min();
    let next_callee = |from: usize| code[from..].iter().flatten().find_map(Instruction::callee);
    let mut last_callee = None;
    // Whether the access writes that the sanitizer has announced, if that is yet to come.
    let mut announced: Option<bool> = None;
    let mut may_be_in_frame = false;
    let mut hooks = vec![String::new(); code.len()];
    for (index, instruction) in code.iter().enumerate() {
        let Some(instruction) = instruction else { continue };
        may_be_in_frame |= instruction.lent_offset().is_some();
        if let Some(callee) = instruction.callee() {
            announced = (is_hook(callee) && !may_be_in_frame)
                .then(|| callee.contains("write") || callee.contains("update"));
            (last_callee, may_be_in_frame) = (Some(callee), false);
        } else if let Some(repeated) = instruction.mnemonic.strip_prefix("rep ") {
            let shape = REPEATED
                | if repeated.ends_with('q') {
                    8
                } else if repeated.ends_with('l') {
                    4
                } else {
                    1
                };
            if repeated.starts_with("movs") {
                hooks[index] = hook("(%rsi)", shape);
            }
            if repeated.starts_with("movs") || repeated.starts_with("stos") {
                hooks[index] += &hook("(%rdi)", shape | WRITES);
            }
        } else if let Some(Use { operand, writes }) = instruction.memory() {
            let is_unseen = match frame_offset(operand) {
                // Another thread can reach only a local whose address has been taken.
                Some(offset) => {
                    lowest_lent.is_some_and(|it| (it..0).contains(&offset))
                        && [last_callee, next_callee(index)]
                            .into_iter()
                            .flatten()
                            .any(|it| !is_hook(it))
                }
                None => announced.take() != Some(writes),
            };
            if let Some(bytes) = instruction.moved_bytes().filter(|_| is_unseen) {
                hooks[index] = hook(operand, bytes | if writes { WRITES } else { 0 });
            }
        }
    }
    hooks
}

pub fn instrument(assembly: &[u8]) -> Vec<u8> {
    let lines: Vec<&[u8]> = assembly.split_inclusive(|&it| it == b'\n').collect();
    let mut instrumented = Vec::new();
    for function in lines.split_inclusive(|it| it.starts_with(b"\t.size\t")) {
        for (hooks, line) in hooks_for(&instructions(function)).iter().zip(function) {
            instrumented.extend(hooks.as_bytes().iter().chain(*line));
        }
    }
    instrumented
}
