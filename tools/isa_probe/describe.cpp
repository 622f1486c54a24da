// Prints what LLVM knows of each instruction: describe TARGET FEATURES < hex lines > JSON lines.
#include <iostream>

#include "llvm/ADT/StringExtras.h"
#include "llvm/MC/MCAsmInfo.h"
#include "llvm/MC/MCContext.h"
#include "llvm/MC/MCDisassembler/MCDisassembler.h"
#include "llvm/MC/MCInst.h"
#include "llvm/MC/MCInstrInfo.h"
#include "llvm/MC/MCRegisterInfo.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/MCTargetOptions.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/TargetSelect.h"

using namespace llvm;

int main(int, char **arguments) {
  LLVMInitializeAMDGPUTargetInfo();
  LLVMInitializeAMDGPUTargetMC();
  LLVMInitializeAMDGPUDisassembler();
  Triple triple("amdgcn-amd-amdhsa");
  std::string error;
  const Target *target = TargetRegistry::lookupTarget(triple, error);
  MCRegisterInfo *registers = target->createMCRegInfo(triple);
  MCSubtargetInfo *subtarget = target->createMCSubtargetInfo(triple, arguments[1], arguments[2]);
  MCContext context(triple, target->createMCAsmInfo(*registers, triple, {}), registers, subtarget);
  MCInstrInfo *table = target->createMCInstrInfo();
  MCDisassembler *disassembler = target->createMCDisassembler(*subtarget, context);
  auto names = [&](ArrayRef<MCPhysReg> listed) {
    json::Array found;
    for (MCPhysReg each : listed) found.push_back(registers->getName(each));
    return found;
  };

  for (std::string line; std::getline(std::cin, line);) {
    std::string code = fromHex(line);
    MCInst instruction;
    uint64_t size;
    if (!disassembler->getInstruction(instruction, size, arrayRefFromStringRef(code), 0, nulls())) {
      outs() << "null\n";
      continue;
    }
    const MCInstrDesc &facts = table->get(instruction.getOpcode());
    json::Array operands;
    for (unsigned index = 0; index < std::min(facts.getNumOperands(), instruction.getNumOperands()); ++index) {
      const MCOperand &operand = instruction.getOperand(index);
      operands.push_back(json::Object{
          {"register", operand.isReg() ? registers->getName(operand.getReg()) : ""},
          {"type", facts.operands()[index].OperandType},
          {"written", index < facts.getNumDefs()},
          {"tied", facts.getOperandConstraint(index, MCOI::TIED_TO)}});
    }
    outs() << json::Value(json::Object{{"name", table->getName(instruction.getOpcode())},
                                       {"operands", std::move(operands)},
                                       {"reads", names(facts.implicit_uses())},
                                       {"writes", names(facts.implicit_defs())},
                                       {"loads", facts.mayLoad()},
                                       {"stores", facts.mayStore()},
                                       {"branch", facts.isBranch()},
                                       {"barrier", facts.isBarrier()}})
           << "\n";
  }
}
