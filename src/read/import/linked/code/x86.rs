//! x86-64.

use iced_x86::{
    DecoderOptions, FlowControl, InstructionInfoFactory, InstructionInfoOptions, Mnemonic,
    OpAccess, OpKind,
};

use super::instruction::{Decoder, Effect, Flow, Instruction, Register, SCRATCH, STACK, Sum, Term};

const FRAME: Register = 5;
/// A program that has a fixed place lies above this, and most plain numbers below.
const LOWEST_ADDRESS: i64 = 1 << 16;

pub struct X86 {
    facts: InstructionInfoFactory,
    is_movable: bool,
}

impl X86 {
    pub fn new(is_movable: bool) -> Self {
        Self { facts: InstructionInfoFactory::new(), is_movable }
    }

    fn constant(&self, number: i64) -> Term {
        if self.is_movable || number < LOWEST_ADDRESS {
            Term::Number(number)
        } else {
            Term::Address(number as u64)
        }
    }

    fn place(&self, it: &iced_x86::Instruction) -> Sum {
        let offset = it.memory_displacement64();
        let (base, index, scale) =
            (value(it.memory_base()), value(it.memory_index()), it.memory_index_scale().into());
        match self.constant(offset as i64) {
            _ if it.is_ip_rel_memory_operand() => Term::Address(offset).plus(0),
            _ if matches!(it.segment_prefix(), iced_x86::Register::FS | iced_x86::Register::GS) => {
                Term::Unknown.plus(0)
            }
            table @ Term::Address(_) if base == Term::ZERO => table.plus_times(index, scale),
            table @ Term::Address(_) if index == Term::ZERO => table.plus_times(base, 1),
            _ => Sum { base, index, scale, offset: offset as i64 },
        }
    }

    /// What lies in memory is loaded first.
    fn read(&self, it: &iced_x86::Instruction, operand: u32, to: &mut Instruction) -> Term {
        match it.op_kind(operand) {
            OpKind::Register => value(it.op_register(operand)),
            OpKind::NearBranch64 => Term::Address(it.near_branch64()),
            OpKind::Memory => {
                let bytes = it.memory_size().size().min(16) as i8;
                to.add(Effect::Load(
                    SCRATCH,
                    self.place(it),
                    if it.memory_size().is_signed() || bytes == 4 { -bytes } else { bytes },
                ));
                Term::Register(SCRATCH)
            }
            _ => it
                .try_immediate(operand)
                .map_or(Term::Unknown, |number| self.constant(number as i64)),
        }
    }

    /// Returns whether that is all which the instruction does.
    fn calculate(&self, it: &iced_x86::Instruction, to: &mut Instruction) -> bool {
        use Mnemonic::*;
        let (first @ Term::Register(result), 2..) = (value(it.op0_register()), it.op_count())
        else {
            return false;
        };
        let second = if it.mnemonic() == Lea { Term::Unknown } else { self.read(it, 1, to) };
        let effect = match (it.mnemonic(), second) {
            (Lea, _) => Effect::Set(result, self.place(it)),
            (Mov | Movsxd | Movsx | Movzx, _) => Effect::Set(result, second.plus(0)),
            (Xor, _) if first == second => Effect::Set(result, Term::ZERO.plus(0)),
            (Add, _) => Effect::Set(result, first.plus_times(second, 1)),
            (Sub, _) => Effect::Set(result, first.plus_times(second, -1)),
            (And, Term::Number(mask)) => Effect::And(result, first, mask),
            (Shl, Term::Number(amount @ 0..32)) => {
                Effect::Multiply(result, first, Term::Number(1 << amount))
            }
            (Imul, _) if it.op_count() == 3 => {
                Effect::Multiply(result, second, self.read(it, 2, to))
            }
            (Cmp, _) => Effect::Compare(first, second),
            _ if it.condition_code() != iced_x86::ConditionCode::None => {
                Effect::Choose(result, first, second)
            }
            _ => return false,
        };
        to.add(effect);
        true
    }

    fn forget_results(&mut self, it: &iced_x86::Instruction, to: &mut Instruction) {
        let is_written = |access| {
            !matches!(
                access,
                OpAccess::None | OpAccess::Read | OpAccess::CondRead | OpAccess::NoMemAccess
            )
        };
        let place = it
            .op_kinds()
            .position(|kind| kind == OpKind::Memory)
            .map(|operand| (operand as u32, self.place(it)));
        let facts = self.facts.info_options(it, InstructionInfoOptions::NO_MEMORY_USAGE);
        to.effects.extend(place.map(|(operand, at)| match is_written(facts.op_access(operand)) {
            true => Effect::Store(at, Term::Unknown),
            false => Effect::Set(SCRATCH, at),
        }));
        for used in facts.used_registers().iter().filter(|used| is_written(used.access())) {
            match value(used.register().full_register()) {
                Term::Register(STACK) if it.is_stack_instruction() => {
                    to.move_stack(it.stack_pointer_increment().into())
                }
                Term::Register(register) => to.add(Effect::Forget(register)),
                _ => {}
            }
        }
    }
}

impl Decoder for X86 {
    fn decode(&mut self, code: &[u8], address: u64, _: bool) -> Vec<Instruction> {
        let it = &iced_x86::Decoder::with_ip(64, code, address, DecoderOptions::NONE).decode();
        let mut to =
            Instruction { address, bytes: it.len().max(1) as u8, ..Instruction::default() };
        let top = Term::Register(STACK).plus(0);
        match (it.mnemonic(), it.flow_control()) {
            (Mnemonic::INVALID, _) => to.flow = Flow::Unread,
            (Mnemonic::Nop | Mnemonic::Int3, _) => to.flow = Flow::Filler,
            (Mnemonic::Syscall, _) => to.effects.extend([0, 1, 11].map(Effect::Forget)),
            (Mnemonic::Call, _) => to.flow = Flow::Call(self.read(it, 0, &mut to)),
            (Mnemonic::Jmp, _) => to.flow = Flow::Jump(self.read(it, 0, &mut to)),
            _ if it.op0_kind() == OpKind::NearBranch64 => {
                to.branch(Term::Address(it.near_branch64()))
            }
            (_, FlowControl::Return) => to.flow = Flow::Return(Term::Unknown),
            (_, FlowControl::Exception) => to.flow = Flow::Stop,
            (Mnemonic::Push, _) => {
                let value = self.read(it, 0, &mut to);
                to.add(Effect::Store(Term::Register(STACK).plus(-8), value));
                to.move_stack(-8);
            }
            (Mnemonic::Pop, _) => {
                if let Term::Register(register) = value(it.op0_register()) {
                    to.add(Effect::Load(register, top, 8));
                }
                to.move_stack(8);
            }
            (Mnemonic::Leave, _) => to
                .effects
                .extend([Effect::Set(STACK, Term::Register(FRAME).plus(8)), Effect::Forget(FRAME)]),
            (Mnemonic::Cdqe, _) => {}
            // A retpoline jumps through a pointer by putting it in the place of the return address.
            (Mnemonic::Mov, _) if matches!(code, [_, 0x89, place, 0x24, 0xc3, ..] if place & 0xc7 == 4) =>
            {
                to.move_stack(8);
                to.flow = Flow::Jump(value(it.op1_register()));
            }
            (Mnemonic::Mov, _) if it.op0_kind() == OpKind::Memory => {
                let value = self.read(it, 1, &mut to);
                to.add(Effect::Store(self.place(it), value));
            }
            _ if self.calculate(it, &mut to) => {}
            _ => self.forget_results(it, &mut to),
        }
        vec![to]
    }

    fn is_kept(&self, register: Register) -> bool {
        matches!(register, 3 | FRAME | 12..16)
    }
}

fn value(register: iced_x86::Register) -> Term {
    match register {
        iced_x86::Register::None => Term::ZERO,
        iced_x86::Register::RSP => Term::Register(STACK),
        _ if register.is_gpr64() || register.is_gpr32() => {
            Term::Register(register.number() as Register)
        }
        _ => Term::Unknown,
    }
}
