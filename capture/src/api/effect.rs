//! What a call does, beyond what the kinds of its parameters and result say.

/// Something that a row of the table declares of its call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// It can neither change memory nor order commands. A row that does not say so is taken to do
    /// both, and so the outputs of the launch before it are not reused as the next one's inputs.
    Inert,
    /// It puts a command in a queue.
    Enqueues,
    /// Its command runs the kernel that is its argument.
    Launches,
    /// Its command is a marker or a barrier, which orders others and does no work.
    Synchronizes,
    /// Its command reads, writes, copies, fills or maps a range of memory. `objects/transfers.rs`
    /// says which.
    Transfers,
    /// Its command may leave anything in the memory objects that it is given.
    Overwrites,
    /// It returns once commands have ended.
    Waits,
    /// It returns the address of new SVM.
    AllocatesSvm,
    /// It returns the address of new USM.
    AllocatesUsm,
    /// The memory object that it creates belongs to another API too, which may write to it.
    Imports,
    /// It builds or compiles the program that is its argument.
    Builds,
    /// It links programs into a new one.
    Links,
}
