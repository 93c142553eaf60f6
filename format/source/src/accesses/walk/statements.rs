//! Follows functions and their statements.

use super::values::Value;
use super::walker::{Frame, Walker};
use crate::accesses::syntax::{Expression, Function, Loop, Statement};
use std::mem;

/// How many rounds of a loop are followed one by one. One unsure round stands for the rest.
const SURE_ROUNDS: usize = 4;

/// Where a statement surely goes on.
enum Flow {
    Next,
    Break,
    Continue,
    Return(Value),
}

impl<'a> Walker<'a> {
    /// Follows a call of a function, and returns its result.
    pub fn run(&mut self, function: &'a Function, arguments: Vec<Value>) -> Option<Value> {
        let body = function.body.as_ref()?;
        let frame = Frame {
            variables: &function.variables,
            values: vec![Value::Unknown; function.variables.len()],
            has_jumps: function.has_jumps,
            may_have_returned: function.has_jumps || !self.is_sure(),
            ..Frame::default()
        };
        let caller = mem::replace(&mut self.frame, frame);
        for (slot, value) in arguments.into_iter().enumerate() {
            self.set(slot, value);
        }
        let flow = self.execute(body);
        self.frame = caller;
        Some(match flow? {
            Flow::Return(value) => value,
            _ => Value::Unknown,
        })
    }

    fn execute(&mut self, statement: &Statement) -> Option<Flow> {
        self.step(|walker| match statement {
            Statement::Evaluate(expression) => walker.evaluate(expression).map(|_| Flow::Next),
            Statement::Declare(slot, expression) => {
                let value = walker.evaluate(expression)?;
                walker.set(*slot, value);
                Some(Flow::Next)
            }
            Statement::Block(statements) => walker.block(statements),
            Statement::If {
                condition,
                then,
                otherwise,
            } => walker.branches(condition, then, otherwise),
            Statement::Loop(rounds) => walker.repeat(rounds),
            Statement::Switch { selector, body } => walker.switch(selector, body),
            Statement::Break => Some(walker.jump(Flow::Break)),
            Statement::Continue => Some(walker.jump(Flow::Continue)),
            Statement::Return(result) => {
                let value = walker.evaluate(result)?;
                Some(walker.jump(Flow::Return(value)))
            }
        })
    }

    fn block(&mut self, statements: &[Statement]) -> Option<Flow> {
        for statement in statements {
            match self.execute(statement)? {
                Flow::Next => {}
                jump => return Some(jump),
            }
        }
        Some(Flow::Next)
    }

    fn branches(
        &mut self,
        condition: &Expression,
        then: &Statement,
        otherwise: &Statement,
    ) -> Option<Flow> {
        let condition = self.evaluate(condition)?;
        match self.decide(&condition) {
            Some(true) => self.execute(then),
            Some(false) => self.execute(otherwise),
            None => self.unsure(|walker| {
                walker.execute(then)?;
                walker.execute(otherwise)
            }),
        }
    }

    /// Takes a jump if the walk is sure, and otherwise notes that it may be taken.
    fn jump(&mut self, flow: Flow) -> Flow {
        match flow {
            _ if self.is_sure() => return flow,
            Flow::Next => {}
            Flow::Break => self.frame.may_have_broken = true,
            Flow::Continue => self.frame.may_have_continued = true,
            Flow::Return(value) => {
                self.escape(&value);
                self.frame.may_have_returned = true;
            }
        }
        Flow::Next
    }

    fn switch(&mut self, selector: &Expression, body: &Statement) -> Option<Flow> {
        self.evaluate(selector)?;
        let may_have_broken = self.frame.may_have_broken;
        self.unsure(|walker| walker.execute(body))?;
        self.frame.may_have_broken = may_have_broken;
        Some(Flow::Next)
    }

    fn repeat(&mut self, rounds: &Loop) -> Option<Flow> {
        let may_have_broken = self.frame.may_have_broken;
        let may_have_continued = self.frame.may_have_continued;
        let flow = self.rounds(rounds)?;
        self.frame.may_have_broken = may_have_broken;
        self.frame.may_have_continued = may_have_continued;
        Some(flow)
    }

    fn rounds(&mut self, rounds: &Loop) -> Option<Flow> {
        for round in 0..SURE_ROUNDS {
            let condition = if round == 0 && rounds.starts_untested {
                Value::Number(1)
            } else {
                self.evaluate(&rounds.condition)?
            };
            match self.decide(&condition) {
                Some(true) if self.is_sure() => {}
                Some(false) => return Some(Flow::Next),
                _ => break,
            }
            match self.execute(&rounds.body)? {
                Flow::Next | Flow::Continue => self.evaluate(&rounds.step)?,
                Flow::Break => return Some(Flow::Next),
                leaving @ Flow::Return(_) => return Some(leaving),
            };
        }
        self.unsure(|walker| walker.later_rounds(rounds))?;
        Some(Flow::Next)
    }

    /// Follows a round that stands for any number. It may make a condition unknown by which a
    /// branch was pruned, and so is then repeated until no variable changes.
    fn later_rounds(&mut self, rounds: &Loop) -> Option<()> {
        loop {
            let before = self.prunes.then(|| self.frame.values.clone());
            self.evaluate(&rounds.condition)?;
            self.execute(&rounds.body)?;
            self.evaluate(&rounds.step)?;
            if before.is_none_or(|values| values == self.frame.values) {
                return Some(());
            }
        }
    }
}
