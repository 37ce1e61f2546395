using System;
using System.Collections.Generic;
using static Hiroba.Tests.Checks;

namespace Hiroba.Tests
{
    static class StateTableTests
    {
        enum Door { Shut, Open, Broken = 63 }
        enum Cause { Push, Locked, Kick = 63 }
        enum TooMany { First, Last = 64 }

        static StateTable<Door, Cause> Table() => new StateTable<Door, Cause>(Cause.Push)
            .Rule(null, Door.Broken, when: new[] { Cause.Kick })
            .Rule(new[] { Door.Shut }, Door.Open, new[] { Cause.Push }, new[] { Cause.Locked })
            .Rule(new[] { Door.Open }, Door.Shut);

        [Test]
        static void ATickTakesOneRuleAndCallsEndStartAndUpdateInOrder()
        {
            var door = new StateMachine<Door, Cause>(Table());
            var calls = new List<string>();
            door.OnStart += state => calls.Add($"start {state}");
            door.OnEnd += state => calls.Add($"end {state}");
            door.OnUpdate += state => calls.Add($"update {state}");
            door.Set(Cause.Push);
            door.Tick();
            Sequence(calls, "start Shut", "end Shut", "start Open", "update Open");
        }

        [Test]
        static void ATriggerLastsOneTickEvenIfNoRuleTookIt()
        {
            var door = new StateMachine<Door, Cause>(Table());
            door.Set(Cause.Locked);
            door.Set(Cause.Push);
            door.Tick();
            door.Set(Cause.Locked, false);
            door.Tick();
            Equal(Door.Shut, door.State);
        }

        [Test]
        static void TheFirstRuleWinsAndNoneLeadsToTheStateItself()
        {
            var door = new StateMachine<Door, Cause>(Table());
            door.Set(Cause.Push);
            door.Set(Cause.Kick);
            for (int tick = 0; tick < 3; tick++) door.Tick();
            Equal(Door.Broken, door.State);
            Equal(2L, door.TicksInState);
        }

        [Test]
        static void ACheckFindsShadowedRulesAndUnreachableStates()
        {
            Sequence(Table().Check());
            Sequence(new StateTable<Door, Cause>()
                         .Rule(new[] { Door.Shut }, Door.Open)
                         .Rule(new[] { Door.Shut }, Door.Broken, new[] { Cause.Kick })
                         .Rule(null, Door.Broken, new[] { Cause.Push }, new[] { Cause.Push }).Check(),
                     "rule 2 is shadowed by rule 1", "rule 3 can never apply",
                     "state 'Broken' is unreachable");
        }

        [Test]
        static void AStateThatHasNoBitIsRefusedByName()
        {
            string message = null;
            try
            {
                new StateTable<TooMany, Cause>().Check();
            }
            catch (ArgumentException error)
            {
                message = error.Message;
            }
            Equal("TooMany.Last is 64; a state table takes values 0..63", message);
        }
    }
}
