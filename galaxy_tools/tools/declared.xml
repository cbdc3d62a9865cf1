<macros>
    <!-- Written by scripts/generate.py. Do not edit. -->
    <token name="@TOOL_VERSION@">0.2.0</token>
    <token name="@VERSION_SUFFIX@">0</token>
    <token name="@INFER@"><![CDATA[
@PREPARE@
#silent $files.update(weights=$reading.weights)
#silent $files.update(groups=$reading.groups)
#silent $files.update(rename=$reading.rename)
#silent $files.update(map=$reading.map)
#silent $files.update(taxonomy=$classification.taxonomy)
#silent $files.update(calibrations=$dating.calibrations)
#silent $files.update(clades=$conflict.clades)
#silent $files.update(start=$search.start)
#silent $files.update(constraint=$search.constraint)
@LINK_FILES@
@RUN@ mlsupertree infer
--manifest inputs
#if $rooting.way in ['None']
    #if $rooting.outgroup
        --outgroup $quote(str($rooting.outgroup))
    #end if
    #if str($rooting.midpoint).lower() == 'true'
        --midpoint
    #end if
    #if str($rooting.rooted).lower() == 'true'
        --rooted
    #end if
#end if
#if $rooting.way in ['--auto-root']
    --auto-root
#end if
#if $rooting.way in ['--midpoint']
    --midpoint
#end if
#if $rooting.way in ['--rooted']
    --rooted
#end if
--criterion $objective.criterion
#if $objective.criterion in ['ml']
    --metric $objective.distance.metric
    #if $objective.distance.metric in ['rf']
        #if str($objective.distance.beta)
            --beta $objective.distance.beta
        #end if
        $objective.distance.exact_likelihood
        --weighting $objective.distance.weighting
    #end if
    #if $objective.distance.metric in ['quartet', 'triplet']
        --weighting $objective.distance.weighting
        --copies $objective.distance.copies
        --gene-flow-fdr $objective.distance.gene_flow_fdr
    #end if
    #if $objective.distance.metric in ['nni', 'spr', 'tbr']
        --distance-effort $objective.distance.distance_effort
    #end if
#end if
#if $objective.criterion in ['mrp']
    --weighting $objective.weighting
#end if
#if $objective.criterion in ['bayes']
    #if str($objective.beta)
        --beta $objective.beta
    #end if
    $objective.exact_likelihood
#end if
#if $reading.weights
    --weights weights/*
#end if
#if $reading.groups
    --groups groups/*
#end if
$reading.ranked
--one-vote-per $reading.one_vote_per
#if str($reading.burnin)
    --burnin $reading.burnin
#end if
--min-support $reading.min_support
#if $reading.support_field
    --support-field $quote(str($reading.support_field))
#end if
#if str($reading.support_scale)
    --support-scale $reading.support_scale
#end if
#if $reading.rename
    --rename rename/*
#end if
#if $reading.map
    --map map/*
#end if
#if $reading.taxon_pattern
    --taxon-pattern $quote(str($reading.taxon_pattern))
#end if
$reading.multi_copy
$reading.largest_group
#if $classification.taxonomy
    --taxonomy taxonomy/*
#end if
#if $classification.rank
    --rank $quote(str($classification.rank))
#end if
$classification.complete
#if $classification.fold
    --fold $quote(str($classification.fold))
#end if
--dates $dating.dates
#if $dating.calibrations
    --calibrations calibrations/*
#end if
$conflict.prune_outliers
#if $conflict.clades
    --clades clades/*
#end if
--strong-support $conflict.strong_support
#if $conflict.bar_branches
    --bar-branches $quote(str($conflict.bar_branches))
#end if
--support $uncertainty.support
--collapse $uncertainty.collapse
#if float($uncertainty.bootstrap) != 0
    --bootstrap $uncertainty.bootstrap
#end if
--bootstrap-effort $uncertainty.bootstrap_effort
$uncertainty.ties
#if str($uncertainty.max_ties)
    --max-ties $uncertainty.max_ties
#end if
--consensus-method $uncertainty.consensus_method
#if float($uncertainty.num_samples) != 0
    --num-samples $uncertainty.num_samples
#end if
--seed $search.seed
--effort $search.effort
#if str($search.time_limit)
    --time-limit $search.time_limit
#end if
--runs $search.runs
#if $search.start
    --start start/*
#end if
#if $search.constraint
    --constraint constraint/*
#end if
--threads "\${GALAXY_SLOTS:-1}"
--skip-missing
--output output.nhx
#if 'summary' in $wanted
    --summary summary.json
#end if
#if 'branches' in $wanted
    --branches branches.tsv
#end if
#if 'sources' in $wanted
    --sources sources.tsv
#end if
#if 'votes' in $wanted
    --votes votes.tsv
#end if
#if 'outliers' in $wanted
    --outliers outliers.tsv
#end if
#if 'ages' in $wanted
    --ages ages.tsv
#end if
#if ('named_tree' in $wanted) and $classification['taxonomy']
    --named-tree named_tree.nhx
#end if
#if ('broken_taxa' in $wanted) and $classification['taxonomy']
    --broken-taxa broken_taxa.tsv
#end if
#if ('placements' in $wanted) and $classification['taxonomy']
    --placements placements.tsv
#end if
#if 'plot' in $wanted
    --plot plot.$plot_format
#end if
#if 'phylogram' in $wanted
    --phylogram phylogram.$plot_format
#end if
#if 'report' in $wanted
    --report report.html
#end if
#if ('gene_flow' in $wanted) and ($objective['criterion'] == 'ml' and $objective['distance']['metric'] in ['quartet', 'triplet'])
    --gene-flow gene_flow.tsv
#end if
#if 'quartet_bars' in $wanted
    --quartet-bars quartet_bars.$plot_format
#end if
#if ('clade_votes' in $wanted) and $conflict['clades']
    --clade-votes clade_votes.tsv
#end if
#if ('clade_bars' in $wanted) and $conflict['clades']
    --clade-bars clade_bars.$plot_format
#end if
#if ('tied_trees' in $wanted or $uncertainty['ties']) and ($objective['criterion'] in ['mrp', 'mrl'] or $objective['criterion'] == 'ml' and $objective['distance']['metric'] in ['rf', 'quartet', 'triplet', 'nni', 'spr', 'tbr'])
    --tied-trees tied_trees.nhx
#end if
#if ('consensus' in $wanted or $uncertainty['ties']) and ($objective['criterion'] in ['mrp', 'mrl'] or $objective['criterion'] == 'ml' and $objective['distance']['metric'] in ['rf', 'quartet', 'triplet', 'nni', 'spr', 'tbr'])
    --consensus consensus.nhx
#end if
#if ('unstable' in $wanted or $uncertainty['ties']) and ($objective['criterion'] in ['mrp', 'mrl'] or $objective['criterion'] == 'ml' and $objective['distance']['metric'] in ['rf', 'quartet', 'triplet', 'nni', 'spr', 'tbr'])
    --unstable unstable.tsv
#end if
#if ('replicates' in $wanted) and ($objective['criterion'] in ['mrp', 'mrl'] or $objective['criterion'] == 'ml' and $objective['distance']['metric'] in ['rf', 'quartet', 'triplet', 'nni', 'spr', 'tbr'])
    --replicates replicates.nhx
#end if
#if ('samples' in $wanted) and ($objective['criterion'] in ['mrp', 'mrl', 'bayes'] or $objective['criterion'] == 'ml' and $objective['distance']['metric'] in ['rf', 'nni', 'spr', 'tbr'])
    --samples samples.nhx
#end if
#if ('sample_consensus' in $wanted) and ($objective['criterion'] in ['mrp', 'mrl', 'bayes'] or $objective['criterion'] == 'ml' and $objective['distance']['metric'] in ['rf', 'nni', 'spr', 'tbr'])
    --sample-consensus sample_consensus.nhx
#end if
#if ('rogues' in $wanted) and ($objective['criterion'] in ['mrp', 'mrl', 'bayes'] or $objective['criterion'] == 'ml' and $objective['distance']['metric'] in ['rf', 'nni', 'spr', 'tbr'])
    --rogues rogues.tsv
#end if
#if ('pruned_consensus' in $wanted) and ($objective['criterion'] in ['mrp', 'mrl', 'bayes'] or $objective['criterion'] == 'ml' and $objective['distance']['metric'] in ['rf', 'nni', 'spr', 'tbr'])
    --pruned-consensus pruned_consensus.nhx
#end if
#if ('extended_trees' in $wanted) and ($objective['criterion'] == 'ml' and $objective['distance']['metric'] in ['spr', 'tbr'])
    --extended-trees extended_trees.nhx
#end if
    ]]></token>
    <xml name="infer_inputs">
        <expand macro="rooting_conditional"/>
        <conditional name="objective">
            <expand macro="criterion_param"/>
            <when value="ml">
                <conditional name="distance">
                    <expand macro="metric_param"/>
                    <when value="rf">
                        <expand macro="beta_param"/>
                        <expand macro="exact_likelihood_param"/>
                        <expand macro="weighting_param"/>
                    </when>
                    <when value="quartet">
                        <expand macro="weighting_param_2"/>
                        <expand macro="copies_param"/>
                        <expand macro="gene_flow_fdr_param"/>
                    </when>
                    <when value="triplet">
                        <expand macro="weighting_param_2"/>
                        <expand macro="copies_param"/>
                        <expand macro="gene_flow_fdr_param"/>
                    </when>
                    <when value="nni">
                        <expand macro="distance_effort_param"/>
                    </when>
                    <when value="spr">
                        <expand macro="distance_effort_param"/>
                    </when>
                    <when value="tbr">
                        <expand macro="distance_effort_param"/>
                    </when>
                </conditional>
            </when>
            <when value="mrp">
                <expand macro="weighting_param"/>
            </when>
            <when value="mrl"/>
            <when value="bayes">
                <expand macro="beta_param"/>
                <expand macro="exact_likelihood_param"/>
            </when>
        </conditional>
        <section name="reading" title="Weights, support and names">
            <expand macro="weights_param"/>
            <expand macro="groups_param"/>
            <param argument="--ranked" type="boolean" truevalue="--ranked" falsevalue="" checked="false" label="Earlier studies beat later ones" help="Each source tree beats all later ones together, as in the Open Tree of Life. The trees must be rooted. Give their order by a list collection, or by weights, the heaviest first."/>
            <expand macro="one_vote_per_param"/>
            <expand macro="burnin_param"/>
            <expand macro="min_support_param"/>
            <expand macro="support_field_param"/>
            <expand macro="support_scale_param"/>
            <expand macro="rename_param"/>
            <expand macro="map_param"/>
            <expand macro="taxon_pattern_param"/>
            <expand macro="multi_copy_param"/>
            <expand macro="largest_group_param"/>
        </section>
        <section name="classification" title="Taxonomy">
            <expand macro="taxonomy_param"/>
            <expand macro="rank_param"/>
            <param argument="--complete" type="boolean" truevalue="--complete" falsevalue="" checked="false" label="Add the taxonomy's other species" help="Add the species that only the taxonomy has."/>
            <expand macro="fold_param"/>
        </section>
        <expand macro="dating_section"/>
        <section name="conflict" title="Conflict">
            <expand macro="prune_outliers_param"/>
            <expand macro="clades_param"/>
            <expand macro="strong_support_param"/>
            <expand macro="bar_branches_param"/>
        </section>
        <section name="uncertainty" title="Support and uncertainty" help="The criterion bayes takes no bootstrap and lists no equally good trees. Quartets and triplets draw no trees from the posterior.">
            <expand macro="support_param"/>
            <expand macro="collapse_param"/>
            <expand macro="bootstrap_param"/>
            <expand macro="bootstrap_effort_param"/>
            <expand macro="ties_param"/>
            <expand macro="max_ties_param"/>
            <param argument="--consensus-method" type="select" label="Consensus" help="How to sum up the equally good trees. strict keeps the branches that all the best binary trees have. majority-minus keeps those of all trees of least RF distance, resolved or not (Cotton &amp; Wilkinson 2007).">
                <option value="strict" selected="true">strict</option>
                <option value="majority-minus">majority-minus: for ml with rf only</option>
            </param>
            <param argument="--num-samples" type="integer" min="0" max="100000" value="0" label="Number of trees to draw from the posterior" help="To get them, select that further output too."/>
        </section>
        <expand macro="search_section"/>
        <param name="extras" type="select" multiple="true" display="checkboxes" optional="true" label="Further outputs">
            <option value="branches" selected="true">Table of branches (--branches)</option>
            <option value="sources" selected="true">Table of source trees (--sources)</option>
            <option value="votes">Table of votes (--votes)</option>
            <option value="outliers">Table of outlying tips (--outliers)</option>
            <option value="ages">Table of ages (--ages)</option>
            <option value="named_tree">Tree with named clades, given "Taxonomy" (--named-tree)</option>
            <option value="broken_taxa">Table of broken taxa, given "Taxonomy" (--broken-taxa)</option>
            <option value="placements">Table of taxa and their sources, given "Taxonomy" (--placements)</option>
            <option value="plot" selected="true">Plot (--plot)</option>
            <option value="phylogram">Phylogram (--phylogram)</option>
            <option value="report">Report, a web page to download (--report)</option>
            <option value="gene_flow">Table of gene flow, only with quartet or triplet (--gene-flow)</option>
            <option value="quartet_bars">Bars of quartet frequencies (--quartet-bars)</option>
            <option value="clade_votes">Table of votes on clades, given "Clades to count votes on" (--clade-votes)</option>
            <option value="clade_bars">Bars of votes on clades, given "Clades to count votes on" (--clade-bars)</option>
            <option value="tied_trees">Equally good trees, not with bayes (--tied-trees)</option>
            <option value="consensus">Consensus, not with bayes (--consensus)</option>
            <option value="unstable">Table of unstable taxa, not with bayes (--unstable)</option>
            <option value="replicates">Bootstrap trees, not with bayes; "Bootstrap replicates" is then 100, unless you set it (--replicates)</option>
            <option value="samples">Trees drawn from the posterior, not with quartet or triplet; "Number of trees to draw from the posterior" is then 100, unless you set it (--samples)</option>
            <option value="sample_consensus">Consensus of the posterior, not with quartet or triplet (--sample-consensus)</option>
            <option value="rogues">Table of rogue taxa, not with quartet or triplet (--rogues)</option>
            <option value="pruned_consensus">Consensus without the rogue taxa, not with quartet or triplet (--pruned-consensus)</option>
            <option value="extended_trees">Extended trees, only with spr or tbr (--extended-trees)</option>
            <option value="summary" selected="true">Summary, in JSON (--summary)</option>
        </param>
        <expand macro="plot_format"/>
    </xml>
    <xml name="infer_outputs">
        <expand macro="summary_data"/>
        <expand macro="branches_data"/>
        <expand macro="sources_data"/>
        <expand macro="votes_data"/>
        <expand macro="outliers_data"/>
        <expand macro="ages_data"/>
        <expand macro="broken_taxa_data"/>
        <expand macro="placements_data"/>
        <expand macro="plot_data"/>
        <expand macro="phylogram_data"/>
        <expand macro="report_data"/>
        <expand macro="gene_flow_data"/>
        <expand macro="quartet_bars_data"/>
        <expand macro="clade_votes_data"/>
        <expand macro="clade_bars_data"/>
        <data name="unstable" format="tabular" from_work_dir="unstable.tsv" label="${tool.name} on ${on_string}: unstable taxa">
            <filter>('unstable' in (extras or []) or uncertainty['ties']) and (objective['criterion'] in ['mrp', 'mrl'] or objective['criterion'] == 'ml' and objective['distance']['metric'] in ['rf', 'quartet', 'triplet', 'nni', 'spr', 'tbr'])</filter>
        </data>
        <data name="rogues" format="tabular" from_work_dir="rogues.tsv" label="${tool.name} on ${on_string}: rogue taxa">
            <filter>('rogues' in (extras or [])) and (objective['criterion'] in ['mrp', 'mrl', 'bayes'] or objective['criterion'] == 'ml' and objective['distance']['metric'] in ['rf', 'nni', 'spr', 'tbr'])</filter>
        </data>
        <expand macro="named_tree_data"/>
        <data name="tied_trees" format="nhx" from_work_dir="tied_trees.nhx" label="${tool.name} on ${on_string}: equally good trees">
            <filter>('tied_trees' in (extras or []) or uncertainty['ties']) and (objective['criterion'] in ['mrp', 'mrl'] or objective['criterion'] == 'ml' and objective['distance']['metric'] in ['rf', 'quartet', 'triplet', 'nni', 'spr', 'tbr'])</filter>
        </data>
        <data name="consensus" format="nhx" from_work_dir="consensus.nhx" label="${tool.name} on ${on_string}: consensus">
            <filter>('consensus' in (extras or []) or uncertainty['ties']) and (objective['criterion'] in ['mrp', 'mrl'] or objective['criterion'] == 'ml' and objective['distance']['metric'] in ['rf', 'quartet', 'triplet', 'nni', 'spr', 'tbr'])</filter>
        </data>
        <data name="replicates" format="nhx" from_work_dir="replicates.nhx" label="${tool.name} on ${on_string}: bootstrap trees">
            <filter>('replicates' in (extras or [])) and (objective['criterion'] in ['mrp', 'mrl'] or objective['criterion'] == 'ml' and objective['distance']['metric'] in ['rf', 'quartet', 'triplet', 'nni', 'spr', 'tbr'])</filter>
        </data>
        <data name="samples" format="nhx" from_work_dir="samples.nhx" label="${tool.name} on ${on_string}: trees drawn from the posterior">
            <filter>('samples' in (extras or [])) and (objective['criterion'] in ['mrp', 'mrl', 'bayes'] or objective['criterion'] == 'ml' and objective['distance']['metric'] in ['rf', 'nni', 'spr', 'tbr'])</filter>
        </data>
        <data name="sample_consensus" format="nhx" from_work_dir="sample_consensus.nhx" label="${tool.name} on ${on_string}: consensus of the posterior">
            <filter>('sample_consensus' in (extras or [])) and (objective['criterion'] in ['mrp', 'mrl', 'bayes'] or objective['criterion'] == 'ml' and objective['distance']['metric'] in ['rf', 'nni', 'spr', 'tbr'])</filter>
        </data>
        <data name="pruned_consensus" format="nhx" from_work_dir="pruned_consensus.nhx" label="${tool.name} on ${on_string}: consensus without the rogue taxa">
            <filter>('pruned_consensus' in (extras or [])) and (objective['criterion'] in ['mrp', 'mrl', 'bayes'] or objective['criterion'] == 'ml' and objective['distance']['metric'] in ['rf', 'nni', 'spr', 'tbr'])</filter>
        </data>
        <expand macro="extended_trees_data"/>
        <data name="output" format="nhx" from_work_dir="output.nhx" label="${tool.name} on ${on_string}: supertree"/>
    </xml>
    <token name="@SPECIES_TREE@"><![CDATA[
@PREPARE@
#silent $files.update(weights=$reading.weights)
#silent $files.update(groups=$reading.groups)
#silent $files.update(rename=$reading.rename)
#silent $files.update(map=$reading.map)
#silent $files.update(taxonomy=$classification.taxonomy)
#silent $files.update(calibrations=$dating.calibrations)
#silent $files.update(clades=$conflict.clades)
#silent $files.update(start=$search.start)
#silent $files.update(constraint=$search.constraint)
@LINK_FILES@
@RUN@ mlsupertree species-tree
--manifest inputs
#if $rooting.way in ['None']
    #if $rooting.outgroup
        --outgroup $quote(str($rooting.outgroup))
    #end if
    #if str($rooting.midpoint).lower() == 'true'
        --midpoint
    #end if
    #if str($rooting.rooted).lower() == 'true'
        --rooted
    #end if
#end if
#if $rooting.way in ['--auto-root']
    --auto-root
#end if
#if $rooting.way in ['--midpoint']
    --midpoint
#end if
#if $rooting.way in ['--rooted']
    --rooted
#end if
--weighting $weighting
--lengths $lengths
--copies $copies
#if $reading.weights
    --weights weights/*
#end if
#if $reading.groups
    --groups groups/*
#end if
--one-vote-per $reading.one_vote_per
#if str($reading.burnin)
    --burnin $reading.burnin
#end if
--min-support $reading.min_support
#if $reading.support_field
    --support-field $quote(str($reading.support_field))
#end if
#if str($reading.support_scale)
    --support-scale $reading.support_scale
#end if
#if $reading.rename
    --rename rename/*
#end if
#if $reading.map
    --map map/*
#end if
#if $reading.taxon_pattern
    --taxon-pattern $quote(str($reading.taxon_pattern))
#end if
$reading.multi_copy
$reading.largest_group
#if $classification.taxonomy
    --taxonomy taxonomy/*
#end if
#if $classification.rank
    --rank $quote(str($classification.rank))
#end if
#if $classification.fold
    --fold $quote(str($classification.fold))
#end if
#if $dating.calibrations
    --calibrations calibrations/*
#end if
--gene-flow-fdr $conflict.gene_flow_fdr
$conflict.prune_outliers
#if $conflict.clades
    --clades clades/*
#end if
--strong-support $conflict.strong_support
#if $conflict.bar_branches
    --bar-branches $quote(str($conflict.bar_branches))
#end if
--support $uncertainty.support
--collapse $uncertainty.collapse
#if float($uncertainty.bootstrap) != 0
    --bootstrap $uncertainty.bootstrap
#end if
--bootstrap-effort $uncertainty.bootstrap_effort
$uncertainty.ties
#if str($uncertainty.max_ties)
    --max-ties $uncertainty.max_ties
#end if
--seed $search.seed
--effort $search.effort
#if str($search.time_limit)
    --time-limit $search.time_limit
#end if
--runs $search.runs
#if $search.start
    --start start/*
#end if
#if $search.constraint
    --constraint constraint/*
#end if
--threads "\${GALAXY_SLOTS:-1}"
--skip-missing
--output output.nhx
#if 'summary' in $wanted
    --summary summary.json
#end if
#if 'branches' in $wanted
    --branches branches.tsv
#end if
#if 'sources' in $wanted
    --sources sources.tsv
#end if
#if 'votes' in $wanted
    --votes votes.tsv
#end if
#if 'outliers' in $wanted
    --outliers outliers.tsv
#end if
#if 'ages' in $wanted
    --ages ages.tsv
#end if
#if ('named_tree' in $wanted) and $classification['taxonomy']
    --named-tree named_tree.nhx
#end if
#if ('broken_taxa' in $wanted) and $classification['taxonomy']
    --broken-taxa broken_taxa.tsv
#end if
#if ('placements' in $wanted) and $classification['taxonomy']
    --placements placements.tsv
#end if
#if 'plot' in $wanted
    --plot plot.$plot_format
#end if
#if 'phylogram' in $wanted
    --phylogram phylogram.$plot_format
#end if
#if 'report' in $wanted
    --report report.html
#end if
#if 'gene_flow' in $wanted
    --gene-flow gene_flow.tsv
#end if
#if 'quartet_bars' in $wanted
    --quartet-bars quartet_bars.$plot_format
#end if
#if ('clade_votes' in $wanted) and $conflict['clades']
    --clade-votes clade_votes.tsv
#end if
#if ('clade_bars' in $wanted) and $conflict['clades']
    --clade-bars clade_bars.$plot_format
#end if
#if 'tied_trees' in $wanted or $uncertainty['ties']
    --tied-trees tied_trees.nhx
#end if
#if 'consensus' in $wanted or $uncertainty['ties']
    --consensus consensus.nhx
#end if
#if 'unstable' in $wanted or $uncertainty['ties']
    --unstable unstable.tsv
#end if
#if 'replicates' in $wanted
    --replicates replicates.nhx
#end if
#if 'duplications' in $wanted
    --duplications duplications.tsv
#end if
    ]]></token>
    <xml name="species_tree_inputs">
        <expand macro="rooting_conditional"/>
        <param argument="--weighting" type="select" label="Weights of quartets" help="How to weight each gene tree's quartets. nearby favours those that are well supported and join near relatives. support, length (in substitutions per site) and hybrid (both) are wASTRAL's. auto is nearby, unless the trees have neither support nor lengths.">
            <option value="auto" selected="true">auto: nearby, if the trees have support or lengths</option>
            <option value="none">none: all count alike</option>
            <option value="support">support: by support values</option>
            <option value="length">length: by branch lengths</option>
            <option value="hybrid">hybrid: by support values and branch lengths</option>
            <option value="nearby">nearby: well supported quartets of near relatives count most</option>
        </param>
        <param argument="--lengths" type="select" label="Units of branch lengths" help="The units of the tree's branch lengths: the gene trees' own (input), or coalescent units. auto takes the gene trees' own if they have lengths.">
            <option value="auto" selected="true">auto: the gene trees' own, if they have lengths</option>
            <option value="input">input: the gene trees' own</option>
            <option value="coalescent">coalescent: coalescent units</option>
        </param>
        <expand macro="copies_param"/>
        <expand macro="reading_section"/>
        <expand macro="classification_section"/>
        <section name="dating" title="Dates">
            <expand macro="calibrations_param"/>
        </section>
        <section name="conflict" title="Conflict">
            <expand macro="gene_flow_fdr_param"/>
            <expand macro="prune_outliers_param"/>
            <expand macro="clades_param"/>
            <expand macro="strong_support_param"/>
            <expand macro="bar_branches_param"/>
        </section>
        <section name="uncertainty" title="Support and uncertainty">
            <expand macro="support_param"/>
            <expand macro="collapse_param"/>
            <expand macro="bootstrap_param"/>
            <expand macro="bootstrap_effort_param"/>
            <expand macro="ties_param"/>
            <expand macro="max_ties_param"/>
        </section>
        <expand macro="search_section"/>
        <param name="extras" type="select" multiple="true" display="checkboxes" optional="true" label="Further outputs">
            <option value="branches" selected="true">Table of branches (--branches)</option>
            <option value="sources" selected="true">Table of source trees (--sources)</option>
            <option value="votes">Table of votes (--votes)</option>
            <option value="outliers">Table of outlying tips (--outliers)</option>
            <option value="ages">Table of ages (--ages)</option>
            <option value="named_tree">Tree with named clades, given "Taxonomy" (--named-tree)</option>
            <option value="broken_taxa">Table of broken taxa, given "Taxonomy" (--broken-taxa)</option>
            <option value="placements">Table of taxa and their sources, given "Taxonomy" (--placements)</option>
            <option value="plot" selected="true">Plot (--plot)</option>
            <option value="phylogram">Phylogram (--phylogram)</option>
            <option value="report">Report, a web page to download (--report)</option>
            <option value="gene_flow">Table of gene flow (--gene-flow)</option>
            <option value="quartet_bars">Bars of quartet frequencies (--quartet-bars)</option>
            <option value="clade_votes">Table of votes on clades, given "Clades to count votes on" (--clade-votes)</option>
            <option value="clade_bars">Bars of votes on clades, given "Clades to count votes on" (--clade-bars)</option>
            <option value="tied_trees">Equally good trees (--tied-trees)</option>
            <option value="consensus">Consensus (--consensus)</option>
            <option value="unstable">Table of unstable taxa (--unstable)</option>
            <option value="replicates">Bootstrap trees; "Bootstrap replicates" is then 100, unless you set it (--replicates)</option>
            <option value="duplications">Table of gene duplications (--duplications)</option>
            <option value="summary" selected="true">Summary, in JSON (--summary)</option>
        </param>
        <expand macro="plot_format"/>
    </xml>
    <xml name="species_tree_outputs">
        <expand macro="summary_data"/>
        <expand macro="branches_data"/>
        <expand macro="sources_data"/>
        <expand macro="votes_data"/>
        <expand macro="outliers_data"/>
        <expand macro="ages_data"/>
        <expand macro="broken_taxa_data"/>
        <expand macro="placements_data"/>
        <expand macro="plot_data"/>
        <expand macro="phylogram_data"/>
        <expand macro="report_data"/>
        <data name="gene_flow" format="tabular" from_work_dir="gene_flow.tsv" label="${tool.name} on ${on_string}: gene flow">
            <filter>'gene_flow' in (extras or [])</filter>
        </data>
        <expand macro="quartet_bars_data"/>
        <expand macro="clade_votes_data"/>
        <expand macro="clade_bars_data"/>
        <data name="unstable" format="tabular" from_work_dir="unstable.tsv" label="${tool.name} on ${on_string}: unstable taxa">
            <filter>'unstable' in (extras or []) or uncertainty['ties']</filter>
        </data>
        <data name="duplications" format="tabular" from_work_dir="duplications.tsv" label="${tool.name} on ${on_string}: gene duplications">
            <filter>'duplications' in (extras or [])</filter>
        </data>
        <expand macro="named_tree_data"/>
        <data name="tied_trees" format="nhx" from_work_dir="tied_trees.nhx" label="${tool.name} on ${on_string}: equally good trees">
            <filter>'tied_trees' in (extras or []) or uncertainty['ties']</filter>
        </data>
        <data name="consensus" format="nhx" from_work_dir="consensus.nhx" label="${tool.name} on ${on_string}: consensus">
            <filter>'consensus' in (extras or []) or uncertainty['ties']</filter>
        </data>
        <data name="replicates" format="nhx" from_work_dir="replicates.nhx" label="${tool.name} on ${on_string}: bootstrap trees">
            <filter>'replicates' in (extras or [])</filter>
        </data>
        <data name="output" format="nhx" from_work_dir="output.nhx" label="${tool.name} on ${on_string}: species tree"/>
    </xml>
    <token name="@SCORE@"><![CDATA[
@PREPARE@
#silent $files.update(tree=$tree)
#silent $files.update(weights=$reading.weights)
#silent $files.update(groups=$reading.groups)
#silent $files.update(rename=$reading.rename)
#silent $files.update(map=$reading.map)
#silent $files.update(taxonomy=$classification.taxonomy)
#silent $files.update(calibrations=$dating.calibrations)
#silent $files.update(clades=$conflict.clades)
@LINK_FILES@
@RUN@ mlsupertree score
--manifest inputs
--tree tree/*
#if $rooting.way in ['None']
    #if $rooting.outgroup
        --outgroup $quote(str($rooting.outgroup))
    #end if
    #if str($rooting.midpoint).lower() == 'true'
        --midpoint
    #end if
    #if str($rooting.rooted).lower() == 'true'
        --rooted
    #end if
#end if
#if $rooting.way in ['--auto-root']
    --auto-root
#end if
#if $rooting.way in ['--midpoint']
    --midpoint
#end if
#if $rooting.way in ['--rooted']
    --rooted
#end if
--criterion $objective.criterion
#if $objective.criterion in ['ml']
    --metric $objective.distance.metric
    #if $objective.distance.metric in ['rf']
        #if str($objective.distance.beta)
            --beta $objective.distance.beta
        #end if
        --weighting $objective.distance.weighting
    #end if
    #if $objective.distance.metric in ['quartet', 'triplet']
        --weighting $objective.distance.weighting
        --copies $objective.distance.copies
        --gene-flow-fdr $objective.distance.gene_flow_fdr
    #end if
    #if $objective.distance.metric in ['nni', 'spr', 'tbr']
        --distance-effort $objective.distance.distance_effort
    #end if
#end if
#if $objective.criterion in ['mrp']
    --weighting $objective.weighting
#end if
#if $objective.criterion in ['bayes']
    #if str($objective.beta)
        --beta $objective.beta
    #end if
#end if
$keep_lengths
#if $reading.weights
    --weights weights/*
#end if
#if $reading.groups
    --groups groups/*
#end if
--one-vote-per $reading.one_vote_per
#if str($reading.burnin)
    --burnin $reading.burnin
#end if
--min-support $reading.min_support
#if $reading.support_field
    --support-field $quote(str($reading.support_field))
#end if
#if str($reading.support_scale)
    --support-scale $reading.support_scale
#end if
#if $reading.rename
    --rename rename/*
#end if
#if $reading.map
    --map map/*
#end if
#if $reading.taxon_pattern
    --taxon-pattern $quote(str($reading.taxon_pattern))
#end if
$reading.multi_copy
$reading.largest_group
#if $classification.taxonomy
    --taxonomy taxonomy/*
#end if
#if $classification.rank
    --rank $quote(str($classification.rank))
#end if
#if $classification.fold
    --fold $quote(str($classification.fold))
#end if
--dates $dating.dates
#if $dating.calibrations
    --calibrations calibrations/*
#end if
#if $conflict.clades
    --clades clades/*
#end if
--strong-support $conflict.strong_support
#if $conflict.bar_branches
    --bar-branches $quote(str($conflict.bar_branches))
#end if
--support $uncertainty.support
--collapse $uncertainty.collapse
--seed $seed
--threads "\${GALAXY_SLOTS:-1}"
--skip-missing
--output output.nhx
#if 'summary' in $wanted
    --summary summary.json
#end if
#if 'branches' in $wanted
    --branches branches.tsv
#end if
#if 'sources' in $wanted
    --sources sources.tsv
#end if
#if 'votes' in $wanted
    --votes votes.tsv
#end if
#if 'ages' in $wanted
    --ages ages.tsv
#end if
#if ('named_tree' in $wanted) and $classification['taxonomy']
    --named-tree named_tree.nhx
#end if
#if ('broken_taxa' in $wanted) and $classification['taxonomy']
    --broken-taxa broken_taxa.tsv
#end if
#if ('placements' in $wanted) and $classification['taxonomy']
    --placements placements.tsv
#end if
#if 'plot' in $wanted
    --plot plot.$plot_format
#end if
#if 'phylogram' in $wanted
    --phylogram phylogram.$plot_format
#end if
#if 'report' in $wanted
    --report report.html
#end if
#if ('gene_flow' in $wanted) and ($objective['criterion'] == 'ml' and $objective['distance']['metric'] in ['quartet', 'triplet'])
    --gene-flow gene_flow.tsv
#end if
#if 'quartet_bars' in $wanted
    --quartet-bars quartet_bars.$plot_format
#end if
#if ('clade_votes' in $wanted) and $conflict['clades']
    --clade-votes clade_votes.tsv
#end if
#if ('clade_bars' in $wanted) and $conflict['clades']
    --clade-bars clade_bars.$plot_format
#end if
#if ('extended_trees' in $wanted) and ($objective['criterion'] == 'ml' and $objective['distance']['metric'] in ['spr', 'tbr'])
    --extended-trees extended_trees.nhx
#end if
    ]]></token>
    <xml name="score_inputs">
        <param argument="--tree" type="data" format="@TREE_FORMATS@" optional="false" label="Tree to score" help="From any program."/>
        <expand macro="rooting_conditional"/>
        <conditional name="objective">
            <expand macro="criterion_param"/>
            <when value="ml">
                <conditional name="distance">
                    <expand macro="metric_param"/>
                    <when value="rf">
                        <expand macro="beta_param"/>
                        <expand macro="weighting_param"/>
                    </when>
                    <when value="quartet">
                        <expand macro="weighting_param_2"/>
                        <expand macro="copies_param"/>
                        <expand macro="gene_flow_fdr_param"/>
                    </when>
                    <when value="triplet">
                        <expand macro="weighting_param_2"/>
                        <expand macro="copies_param"/>
                        <expand macro="gene_flow_fdr_param"/>
                    </when>
                    <when value="nni">
                        <expand macro="distance_effort_param"/>
                    </when>
                    <when value="spr">
                        <expand macro="distance_effort_param"/>
                    </when>
                    <when value="tbr">
                        <expand macro="distance_effort_param"/>
                    </when>
                </conditional>
            </when>
            <when value="mrp">
                <expand macro="weighting_param"/>
            </when>
            <when value="mrl"/>
            <when value="bayes">
                <expand macro="beta_param"/>
            </when>
        </conditional>
        <param argument="--keep-lengths" type="boolean" truevalue="--keep-lengths" falsevalue="" checked="false" label="Keep the tree's branch lengths" help="Keep the tree's own branch lengths, and fit none to the source trees."/>
        <expand macro="reading_section"/>
        <expand macro="classification_section"/>
        <expand macro="dating_section"/>
        <section name="conflict" title="Conflict">
            <expand macro="clades_param"/>
            <expand macro="strong_support_param"/>
            <expand macro="bar_branches_param"/>
        </section>
        <section name="uncertainty" title="Support and uncertainty">
            <param argument="--support" type="select" label="Labels of the branches" help="agreement is the quickest, because it needs no sample of trees.">
                <option value="auto" selected="true">auto: the probability</option>
                <option value="probability">probability: that the branch is true</option>
                <option value="agreement">agreement: the share of the deciding source trees that have it</option>
                <option value="none">none</option>
            </param>
            <expand macro="collapse_param"/>
        </section>
        <expand macro="seed_param"/>
        <param name="extras" type="select" multiple="true" display="checkboxes" optional="true" label="Further outputs">
            <option value="branches" selected="true">Table of branches (--branches)</option>
            <option value="sources" selected="true">Table of source trees (--sources)</option>
            <option value="votes">Table of votes (--votes)</option>
            <option value="ages">Table of ages (--ages)</option>
            <option value="named_tree">Tree with named clades, given "Taxonomy" (--named-tree)</option>
            <option value="broken_taxa">Table of broken taxa, given "Taxonomy" (--broken-taxa)</option>
            <option value="placements">Table of taxa and their sources, given "Taxonomy" (--placements)</option>
            <option value="plot" selected="true">Plot (--plot)</option>
            <option value="phylogram">Phylogram (--phylogram)</option>
            <option value="report">Report, a web page to download (--report)</option>
            <option value="gene_flow">Table of gene flow, only with quartet or triplet (--gene-flow)</option>
            <option value="quartet_bars">Bars of quartet frequencies (--quartet-bars)</option>
            <option value="clade_votes">Table of votes on clades, given "Clades to count votes on" (--clade-votes)</option>
            <option value="clade_bars">Bars of votes on clades, given "Clades to count votes on" (--clade-bars)</option>
            <option value="extended_trees">Extended trees, only with spr or tbr (--extended-trees)</option>
            <option value="summary" selected="true">Summary, in JSON (--summary)</option>
        </param>
        <expand macro="plot_format"/>
    </xml>
    <xml name="score_outputs">
        <expand macro="summary_data"/>
        <expand macro="branches_data"/>
        <expand macro="sources_data"/>
        <expand macro="votes_data"/>
        <expand macro="ages_data"/>
        <expand macro="broken_taxa_data"/>
        <expand macro="placements_data"/>
        <expand macro="plot_data"/>
        <expand macro="phylogram_data"/>
        <expand macro="report_data"/>
        <expand macro="gene_flow_data"/>
        <expand macro="quartet_bars_data"/>
        <expand macro="clade_votes_data"/>
        <expand macro="clade_bars_data"/>
        <expand macro="named_tree_data"/>
        <expand macro="extended_trees_data"/>
        <data name="output" format="nhx" from_work_dir="output.nhx" label="${tool.name} on ${on_string}: annotated tree"/>
    </xml>
    <token name="@COMPARE@"><![CDATA[
@PREPARE@
#silent $files.update(candidates=$candidates)
#silent $files.update(weights=$reading.weights)
#silent $files.update(groups=$reading.groups)
#silent $files.update(rename=$reading.rename)
#silent $files.update(map=$reading.map)
@LINK_FILES@
@RUN@ mlsupertree compare
--manifest inputs
#if $candidates
    --candidates candidates
#end if
#if $clade
    --clade $quote(str($clade))
#end if
$rooted
--criterion $objective.criterion
#if $objective.criterion in ['ml']
    --metric $objective.distance.metric
    #if $objective.distance.metric in ['rf']
        #if str($objective.distance.beta)
            --beta $objective.distance.beta
        #end if
        --weighting $objective.distance.weighting
    #end if
    #if $objective.distance.metric in ['quartet', 'triplet']
        --weighting $objective.distance.weighting
        --copies $objective.distance.copies
    #end if
    #if $objective.distance.metric in ['nni', 'spr', 'tbr']
        --distance-effort $objective.distance.distance_effort
    #end if
#end if
#if $objective.criterion in ['mrp']
    --weighting $objective.weighting
#end if
#if $objective.criterion in ['bayes']
    #if str($objective.beta)
        --beta $objective.beta
    #end if
#end if
#if $reading.weights
    --weights weights/*
#end if
#if $reading.groups
    --groups groups/*
#end if
--one-vote-per $reading.one_vote_per
#if str($reading.burnin)
    --burnin $reading.burnin
#end if
--min-support $reading.min_support
#if $reading.support_field
    --support-field $quote(str($reading.support_field))
#end if
#if str($reading.support_scale)
    --support-scale $reading.support_scale
#end if
#if $reading.rename
    --rename rename/*
#end if
#if $reading.map
    --map map/*
#end if
#if $reading.taxon_pattern
    --taxon-pattern $quote(str($reading.taxon_pattern))
#end if
$reading.multi_copy
$reading.largest_group
--seed $search.seed
--effort $search.effort
#if str($search.time_limit)
    --time-limit $search.time_limit
#end if
--resamples $search.resamples
--threads "\${GALAXY_SLOTS:-1}"
--skip-missing
--output output.tsv
#if 'scores' in $wanted
    --scores scores.tsv
#end if
#if 'consel' in $wanted
    --consel consel
#end if
#if 'compared_trees' in $wanted
    --compared-trees compared_trees.nhx
#end if
#if 'summary' in $wanted
    --summary summary.json
#end if
    ]]></token>
    <xml name="compare_inputs">
        <param argument="--candidates" type="data" format="@TREE_FORMATS@" multiple="true" optional="true" label="Rival trees" help="The rival trees. Each must be binary, and hold all of the source trees' taxa."/>
        <param argument="--clade" type="text" optional="true" label="Clade" help="The taxa of a clade to test, separated by commas. The best trees with and without it are sought, and join any rival trees.">
            <sanitizer sanitize="false"/>
            <validator type="length" max="10000"/>
        </param>
        <expand macro="rooted_param"/>
        <conditional name="objective">
            <expand macro="criterion_param"/>
            <when value="ml">
                <conditional name="distance">
                    <expand macro="metric_param"/>
                    <when value="rf">
                        <expand macro="beta_param"/>
                        <expand macro="weighting_param"/>
                    </when>
                    <when value="quartet">
                        <expand macro="weighting_param_2"/>
                        <expand macro="copies_param"/>
                    </when>
                    <when value="triplet">
                        <expand macro="weighting_param_2"/>
                        <expand macro="copies_param"/>
                    </when>
                    <when value="nni">
                        <expand macro="distance_effort_param"/>
                    </when>
                    <when value="spr">
                        <expand macro="distance_effort_param"/>
                    </when>
                    <when value="tbr">
                        <expand macro="distance_effort_param"/>
                    </when>
                </conditional>
            </when>
            <when value="mrp">
                <expand macro="weighting_param"/>
            </when>
            <when value="mrl"/>
            <when value="bayes">
                <expand macro="beta_param"/>
            </when>
        </conditional>
        <expand macro="reading_section"/>
        <section name="search" title="Search and resampling">
            <expand macro="seed_param"/>
            <expand macro="effort_param"/>
            <expand macro="time_limit_param"/>
            <param argument="--resamples" type="integer" min="100" max="10000000" value="10000" label="Resamples" help="How many times each test resamples the source trees."/>
        </section>
        <param name="extras" type="select" multiple="true" display="checkboxes" optional="true" label="Further outputs">
            <option value="scores">Table of scores (--scores)</option>
            <option value="consel">Scores for CONSEL (--consel)</option>
            <option value="compared_trees">Compared trees (--compared-trees)</option>
            <option value="summary" selected="true">Summary, in JSON (--summary)</option>
        </param>
    </xml>
    <xml name="compare_outputs">
        <data name="scores" format="tabular" from_work_dir="scores.tsv" label="${tool.name} on ${on_string}: scores">
            <filter>'scores' in (extras or [])</filter>
        </data>
        <data name="consel" format="txt" from_work_dir="consel" label="${tool.name} on ${on_string}: scores for CONSEL">
            <filter>'consel' in (extras or [])</filter>
        </data>
        <expand macro="summary_data"/>
        <data name="output" format="tabular" from_work_dir="output.tsv" label="${tool.name} on ${on_string}: tests"/>
        <data name="compared_trees" format="nhx" from_work_dir="compared_trees.nhx" label="${tool.name} on ${on_string}: compared trees">
            <filter>'compared_trees' in (extras or [])</filter>
        </data>
    </xml>
    <token name="@PLACE@"><![CDATA[
@PREPARE@
#silent $files.update(tree=$tree)
#silent $files.update(weights=$reading.weights)
#silent $files.update(groups=$reading.groups)
#silent $files.update(rename=$reading.rename)
#silent $files.update(map=$reading.map)
@LINK_FILES@
@RUN@ mlsupertree place
--manifest inputs
--tree tree/*
$rooted
#if $reading.weights
    --weights weights/*
#end if
#if $reading.groups
    --groups groups/*
#end if
--one-vote-per $reading.one_vote_per
#if str($reading.burnin)
    --burnin $reading.burnin
#end if
--min-support $reading.min_support
#if $reading.support_field
    --support-field $quote(str($reading.support_field))
#end if
#if str($reading.support_scale)
    --support-scale $reading.support_scale
#end if
#if $reading.rename
    --rename rename/*
#end if
#if $reading.map
    --map map/*
#end if
#if $reading.taxon_pattern
    --taxon-pattern $quote(str($reading.taxon_pattern))
#end if
$reading.multi_copy
$reading.largest_group
--seed $seed
--threads "\${GALAXY_SLOTS:-1}"
--skip-missing
--output output.nhx
#if 'placements' in $wanted
    --placements placements.tsv
#end if
#if 'summary' in $wanted
    --summary summary.json
#end if
#if 'report' in $wanted
    --report report.html
#end if
    ]]></token>
    <xml name="place_inputs">
        <param argument="--tree" type="data" format="@TREE_FORMATS@" optional="false" label="Published tree" help="The tree to add the samples to."/>
        <expand macro="rooted_param"/>
        <expand macro="reading_section"/>
        <param argument="--seed" type="integer" min="0" max="4294967295" value="1" label="Seed" help="Seed of the quartets drawn. One seed gives one result."/>
        <param name="extras" type="select" multiple="true" display="checkboxes" optional="true" label="Further outputs">
            <option value="placements" selected="true">Table of placements (--placements)</option>
            <option value="report">Report, a web page to download (--report)</option>
            <option value="summary" selected="true">Summary, in JSON (--summary)</option>
        </param>
    </xml>
    <xml name="place_outputs">
        <data name="placements" format="tabular" from_work_dir="placements.tsv" label="${tool.name} on ${on_string}: placements">
            <filter>'placements' in (extras or [])</filter>
        </data>
        <expand macro="summary_data"/>
        <expand macro="report_data"/>
        <data name="output" format="nhx" from_work_dir="output.nhx" label="${tool.name} on ${on_string}: tree with the new samples"/>
    </xml>
    <token name="@MRP_MATRIX@"><![CDATA[
@PREPARE@
#silent $files.update(weights=$reading.weights)
#silent $files.update(groups=$reading.groups)
#silent $files.update(rename=$reading.rename)
#silent $files.update(map=$reading.map)
@LINK_FILES@
@RUN@ mlsupertree mrp-matrix
--manifest inputs
--format $format
$rooted
--coding $matrix.coding
$matrix.support_weights
$matrix.repeat_columns
$matrix.plain_names
#if $reading.weights
    --weights weights/*
#end if
#if $reading.groups
    --groups groups/*
#end if
--one-vote-per $reading.one_vote_per
#if str($reading.burnin)
    --burnin $reading.burnin
#end if
--min-support $reading.min_support
#if $reading.support_field
    --support-field $quote(str($reading.support_field))
#end if
#if str($reading.support_scale)
    --support-scale $reading.support_scale
#end if
#if $reading.rename
    --rename rename/*
#end if
#if $reading.map
    --map map/*
#end if
#if $reading.taxon_pattern
    --taxon-pattern $quote(str($reading.taxon_pattern))
#end if
$reading.multi_copy
$reading.largest_group
--skip-missing
--output output
--column-weights column_weights
--name-table name_table
#if 'columns' in $wanted
    --columns columns.tsv
#end if
#if 'summary' in $wanted
    --summary summary.json
#end if
    ]]></token>
    <xml name="mrp_matrix_inputs">
        <param argument="--format" type="select" label="Format" help="File format of the matrix. PHYLIP is the relaxed kind.">
            <option value="nexus" selected="true">NEXUS, for PAUP* and MrBayes</option>
            <option value="phylip">PHYLIP, for RAxML and IQ-TREE</option>
            <option value="tnt">TNT</option>
            <option value="fasta">FASTA</option>
            <option value="csv">CSV, for R</option>
        </param>
        <expand macro="rooted_param"/>
        <section name="matrix" title="Coding">
            <param argument="--coding" type="select" label="Coding" help="Baum-Ragan codes 0 for all of a tree's taxa outside a clade. Purvis codes 0 for the sister group only, and needs &quot;The source trees are rooted&quot;.">
                <option value="baum-ragan" selected="true">Baum-Ragan</option>
                <option value="purvis">Purvis</option>
            </param>
            <param argument="--support-weights" type="boolean" truevalue="--support-weights" falsevalue="" checked="false" label="Weight the columns by support" help="Multiply each column's weight by the support of its branch, from 0 to 1."/>
            <param argument="--repeat-columns" type="boolean" truevalue="--repeat-columns" falsevalue="" checked="false" label="Repeat columns in place of weights" help="Express weights by repeating columns, for programs that read no weights, such as IQ-TREE and MrBayes."/>
            <param argument="--plain-names" type="boolean" truevalue="--plain-names" falsevalue="" checked="false" label="Use plain names" help="In NEXUS and CSV too, replace names that would need quotes. MrBayes reads no others."/>
        </section>
        <expand macro="reading_section"/>
        <param name="extras" type="select" multiple="true" display="checkboxes" optional="true" label="Further outputs">
            <option value="columns">Table of columns (--columns)</option>
            <option value="summary" selected="true">Summary, in JSON (--summary)</option>
        </param>
    </xml>
    <xml name="mrp_matrix_outputs">
        <data name="column_weights" format="txt" from_work_dir="column_weights" label="${tool.name} on ${on_string}: column weights">
            <filter>format in ('phylip', 'fasta', 'csv') and not matrix['repeat_columns']</filter>
        </data>
        <data name="name_table" format="tabular" from_work_dir="name_table" label="${tool.name} on ${on_string}: names"/>
        <data name="columns" format="tabular" from_work_dir="columns.tsv" label="${tool.name} on ${on_string}: columns">
            <filter>'columns' in (extras or [])</filter>
        </data>
        <expand macro="summary_data"/>
        <data name="output" format="nex" from_work_dir="output" label="${tool.name} on ${on_string}: matrix">
            <change_format>
                <when input="format" value="phylip" format="phylip"/>
                <when input="format" value="tnt" format="txt"/>
                <when input="format" value="fasta" format="fasta"/>
                <when input="format" value="csv" format="csv"/>
            </change_format>
        </data>
    </xml>
    <token name="@CHECK@"><![CDATA[
@PREPARE@
#silent $files.update(weights=$reading.weights)
#silent $files.update(groups=$reading.groups)
#silent $files.update(rename=$reading.rename)
#silent $files.update(map=$reading.map)
@LINK_FILES@
@RUN@ mlsupertree check
--manifest inputs
$rooted
#if $reading.weights
    --weights weights/*
#end if
#if $reading.groups
    --groups groups/*
#end if
--one-vote-per $reading.one_vote_per
#if str($reading.burnin)
    --burnin $reading.burnin
#end if
--min-support $reading.min_support
#if $reading.support_field
    --support-field $quote(str($reading.support_field))
#end if
#if str($reading.support_scale)
    --support-scale $reading.support_scale
#end if
#if $reading.rename
    --rename rename/*
#end if
#if $reading.map
    --map map/*
#end if
#if $reading.taxon_pattern
    --taxon-pattern $quote(str($reading.taxon_pattern))
#end if
$reading.multi_copy
$reading.largest_group
$conflict.prune_outliers
--seed $advanced.seed
--skip-missing
--output output.nhx
#if 'taxa' in $wanted
    --taxa taxa.tsv
#end if
--sources sources.tsv
#if 'overlap' in $wanted
    --overlap overlap.tsv
#end if
#if 'similar_names' in $wanted
    --similar-names similar_names.tsv
#end if
#if 'outliers' in $wanted
    --outliers outliers.tsv
#end if
#if 'summary' in $wanted
    --summary summary.json
#end if
#if 'report' in $wanted
    --report report.html
#end if
&& mkdir -p '$output.extra_files_path' && cp sources.tsv '$output.extra_files_path/@NAMES@'
    ]]></token>
    <xml name="check_inputs">
        <expand macro="rooted_param"/>
        <expand macro="reading_section"/>
        <section name="conflict" title="Conflict">
            <expand macro="prune_outliers_param"/>
        </section>
        <section name="advanced" title="Coverage">
            <param argument="--seed" type="integer" min="0" max="4294967295" value="1" label="Seed" help="Seed of the random quartets that estimate the coverage of a large set of trees."/>
        </section>
        <param name="extras" type="select" multiple="true" display="checkboxes" optional="true" label="Further outputs">
            <option value="taxa" selected="true">Table of taxa (--taxa)</option>
            <option value="sources" selected="true">Table of source trees (--sources)</option>
            <option value="overlap">Table of overlaps (--overlap)</option>
            <option value="similar_names" selected="true">Table of similar names (--similar-names)</option>
            <option value="outliers">Table of outlying tips (--outliers)</option>
            <option value="report">Report, a web page to download (--report)</option>
            <option value="summary" selected="true">Summary, in JSON (--summary)</option>
        </param>
    </xml>
    <xml name="check_outputs">
        <data name="taxa" format="tabular" from_work_dir="taxa.tsv" label="${tool.name} on ${on_string}: taxa">
            <filter>'taxa' in (extras or [])</filter>
        </data>
        <expand macro="sources_data"/>
        <data name="overlap" format="tabular" from_work_dir="overlap.tsv" label="${tool.name} on ${on_string}: overlaps">
            <filter>'overlap' in (extras or [])</filter>
        </data>
        <data name="similar_names" format="tabular" from_work_dir="similar_names.tsv" label="${tool.name} on ${on_string}: similar names">
            <filter>'similar_names' in (extras or [])</filter>
        </data>
        <expand macro="outliers_data"/>
        <expand macro="summary_data"/>
        <expand macro="report_data"/>
        <data name="output" format="nhx" from_work_dir="output.nhx" label="${tool.name} on ${on_string}: cleaned trees"/>
    </xml>
    <token name="@GENE_TREES@"><![CDATA[
@PREPARE@
@RUN@ mlsupertree gene-trees
--manifest inputs
--method $method
--data-type $advanced.data_type
$advanced.full_names
--effort $advanced.effort
--seed $advanced.seed
--threads "\${GALAXY_SLOTS:-1}"
--skip-missing
--output output.nhx
--table table.tsv
#if 'pairs' in $wanted
    --pairs pairs.tsv
#end if
#if 'summary' in $wanted
    --summary summary.json
#end if
&& mkdir -p '$output.extra_files_path' && cp table.tsv '$output.extra_files_path/@NAMES@'
    ]]></token>
    <xml name="gene_trees_inputs">
        <param argument="--method" type="select" label="Method" help="logdet-nj: neighbour joining on log-det distances. logdet-quartets: only the splits that every quartet supports. parsimony and cfn-ml (two-state maximum likelihood) take binary data, or DNA as purines and pyrimidines.">
            <option value="logdet-nj" selected="true">logdet-nj: log-det distances and neighbour joining</option>
            <option value="logdet-quartets">logdet-quartets: log-det distances and Q*</option>
            <option value="parsimony">parsimony: two-state parsimony</option>
            <option value="cfn-ml">cfn-ml: two-state maximum likelihood</option>
        </param>
        <section name="advanced" title="Reading and searching">
            <param argument="--data-type" type="select" label="Type of data" help="Whether the sequences are DNA, protein or two-state characters. auto decides for each alignment, by its letters.">
                <option value="auto" selected="true">Detect</option>
                <option value="dna">DNA</option>
                <option value="protein">Protein</option>
                <option value="binary">Binary</option>
            </param>
            <param argument="--full-names" type="boolean" truevalue="--full-names" falsevalue="" checked="false" label="Keep whole FASTA headers" help="Take a whole FASTA header as the name, and not its first word."/>
            <param argument="--effort" type="float" min="0" max="1000" value="1" label="Search effort" help="How hard parsimony and cfn-ml search, as a multiple of the default."/>
            <expand macro="seed_param"/>
        </section>
        <param name="extras" type="select" multiple="true" display="checkboxes" optional="true" label="Further outputs">
            <option value="table" selected="true">Table of alignments (--table)</option>
            <option value="pairs">Table of unmeasured pairs (--pairs)</option>
            <option value="summary" selected="true">Summary, in JSON (--summary)</option>
        </param>
    </xml>
    <xml name="gene_trees_outputs">
        <data name="table" format="tabular" from_work_dir="table.tsv" label="${tool.name} on ${on_string}: alignments">
            <filter>'table' in (extras or [])</filter>
        </data>
        <data name="pairs" format="tabular" from_work_dir="pairs.tsv" label="${tool.name} on ${on_string}: unmeasured pairs">
            <filter>'pairs' in (extras or [])</filter>
        </data>
        <expand macro="summary_data"/>
        <data name="output" format="nhx" from_work_dir="output.nhx" label="${tool.name} on ${on_string}: gene trees"/>
    </xml>
    <token name="@SIMULATE@"><![CDATA[
@PREPARE@
#if $truth.source in ['history']
    #silent $files.update(tree=$truth.tree)
#end if
#silent $files.update(subsets=$sampling.subsets)
#silent $files.update(subsets_from=$sampling.subsets_from)
@LINK_FILES@
@RUN@ mlsupertree simulate
#if $truth.source in ['random']
    --taxa $truth.taxa
#end if
#if $truth.source in ['history']
    --tree tree/*
#end if
--scale $scale
--model $process.model
#if $process.model in ['coalescent']
    #if str($process.beta)
        --beta $process.beta
    #end if
    $process.rooted
#end if
#if $process.model in ['exponential']
    --beta $process.beta
    $process.rooted
#end if
#if $process.model in ['cfn']
    #if str($process.sites)
        --sites $process.sites
    #end if
#end if
#if $process.model in ['coalescent-cfn']
    #if str($process.sites)
        --sites $process.sites
    #end if
    #if str($process.mutation_rate)
        --mutation-rate $process.mutation_rate
    #end if
#end if
--missing $sampling.missing
#if $sampling.subsets
    --subsets subsets/*
#end if
#if $sampling.subsets_from
    --subsets-from subsets_from/*
#end if
--duplication $families.duplication
--loss $families.loss
--transfer $families.transfer
#if str($count)
    --count $count
#end if
--seed $seed
--skip-missing
--output output
#if 'true_tree' in $wanted
    --true-tree true_tree.nhx
#end if
#if 'true_gene_trees' in $wanted
    --true-gene-trees true_gene_trees.nhx
#end if
#if 'summary' in $wanted
    --summary summary.json
#end if
    ]]></token>
    <xml name="simulate_inputs">
        <expand macro="truth_conditional"/>
        <expand macro="scale_param"/>
        <conditional name="process">
            <expand macro="model_param"/>
            <when value="coalescent">
                <expand macro="beta_param_2"/>
                <expand macro="rooted_param_2"/>
            </when>
            <when value="exponential">
                <expand macro="beta_param_3"/>
                <expand macro="rooted_param_2"/>
            </when>
            <when value="cfn">
                <expand macro="sites_param"/>
            </when>
            <when value="coalescent-cfn">
                <expand macro="sites_param"/>
                <expand macro="mutation_rate_param"/>
            </when>
        </conditional>
        <expand macro="sampling_section"/>
        <section name="families" title="Gene families">
            <param argument="--duplication" type="float" min="0" max="1000000000000" value="0" label="Rate of duplication" help="Rate of gene duplication, for each copy and coalescent unit."/>
            <param argument="--loss" type="float" min="0" max="1000000000000" value="0" label="Rate of loss" help="Rate of gene loss, for each copy and coalescent unit."/>
            <param argument="--transfer" type="float" min="0" max="1000000000000" value="0" label="Rate of transfer" help="Rate of transfer to another species, where it replaces one, for each copy and coalescent unit."/>
        </section>
        <param argument="--count" type="integer" min="1" max="1000000000" optional="true" label="Number of draws" help="How many trees or alignments; by default 100, and under cfn 1."/>
        <expand macro="seed_param"/>
        <param name="extras" type="select" multiple="true" display="checkboxes" optional="true" label="Further outputs">
            <option value="true_tree" selected="true">True tree (--true-tree)</option>
            <option value="true_gene_trees">True gene trees (--true-gene-trees)</option>
            <option value="summary" selected="true">Summary, in JSON (--summary)</option>
        </param>
    </xml>
    <xml name="simulate_outputs">
        <expand macro="summary_data_2"/>
        <data name="output" format="nhx" from_work_dir="output" label="${tool.name}: draws">
            <change_format>
                <when input="process.model" value="cfn" format="phylip"/>
                <when input="process.model" value="coalescent-cfn" format="phylip"/>
            </change_format>
        </data>
        <data name="true_tree" format="nhx" from_work_dir="true_tree.nhx" label="${tool.name}: true tree">
            <filter>'true_tree' in (extras or [])</filter>
        </data>
        <data name="true_gene_trees" format="nhx" from_work_dir="true_gene_trees.nhx" label="${tool.name}: true gene trees">
            <filter>'true_gene_trees' in (extras or [])</filter>
        </data>
    </xml>
    <token name="@CONSISTENCY@"><![CDATA[
@PREPARE@
#if $design.experiment in ['custom']
    #if $design.truth.source in ['history']
        #silent $files.update(tree=$design.truth.tree)
    #end if
    #silent $files.update(subsets=$design.sampling.subsets)
    #silent $files.update(subsets_from=$design.sampling.subsets_from)
#end if
@LINK_FILES@
@RUN@ mlsupertree consistency
--experiment $design.experiment
#if $design.experiment in ['custom']
    #if $design.truth.source in ['random']
        --taxa $design.truth.taxa
    #end if
    #if $design.truth.source in ['history']
        --tree tree/*
    #end if
    --scale $design.scale
    --model $design.process.model
    #if $design.process.model in ['coalescent']
        #if str($design.process.beta)
            --beta $design.process.beta
        #end if
        $design.process.rooted
    #end if
    #if $design.process.model in ['exponential']
        --beta $design.process.beta
        $design.process.rooted
    #end if
    #if $design.process.model in ['coalescent-cfn']
        #if str($design.process.sites)
            --sites $design.process.sites
        #end if
        #if str($design.process.mutation_rate)
            --mutation-rate $design.process.mutation_rate
        #end if
    #end if
    --missing $design.sampling.missing
    #if $design.sampling.subsets
        --subsets subsets/*
    #end if
    #if $design.sampling.subsets_from
        --subsets-from subsets_from/*
    #end if
#end if
#if $design.experiment in ['mrp', 'lineage-sorting']
    #if str($design.beta)
        --beta $design.beta
    #end if
#end if
#if $trials.estimators
    --estimators $trials.estimators
#end if
#if $trials.sizes
    --sizes $quote(str($trials.sizes))
#end if
#if str($trials.replicates)
    --replicates $trials.replicates
#end if
--target $trials.target
--seed $trials.seed
--threads "\${GALAXY_SLOTS:-1}"
--skip-missing
--output output.tsv
#if 'plot' in $wanted
    --plot plot.$plot_format
#end if
#if 'summary' in $wanted
    --summary summary.json
#end if
    ]]></token>
    <xml name="consistency_inputs">
        <conditional name="design">
            <param argument="--experiment" type="select" label="Experiment" help="One of the ready experiments, or custom for your own tree and model.">
                <option value="custom" selected="true">custom: your own tree and model</option>
                <option value="mrp">mrp: MRP and the RF median converge on a wrong tree</option>
                <option value="lineage-sorting">lineage-sorting: the commonest gene tree misleads</option>
                <option value="long-branch">long-branch: parsimony joins long branches</option>
            </param>
            <when value="custom">
                <expand macro="truth_conditional"/>
                <expand macro="scale_param"/>
                <conditional name="process">
                    <expand macro="model_param"/>
                    <when value="coalescent">
                        <expand macro="beta_param_2"/>
                        <expand macro="rooted_param_2"/>
                    </when>
                    <when value="exponential">
                        <expand macro="beta_param_3"/>
                        <expand macro="rooted_param_2"/>
                    </when>
                    <when value="cfn"/>
                    <when value="coalescent-cfn">
                        <expand macro="sites_param"/>
                        <expand macro="mutation_rate_param"/>
                    </when>
                </conditional>
                <expand macro="sampling_section"/>
            </when>
            <when value="mrp">
                <expand macro="beta_param_2"/>
            </when>
            <when value="lineage-sorting">
                <expand macro="beta_param_2"/>
            </when>
            <when value="long-branch"/>
        </conditional>
        <section name="trials" title="Estimators and samples">
            <param argument="--estimators" type="select" multiple="true" optional="true" label="Estimators" help="With none chosen, the experiment's own are run.">
                <option value="rf-median">rf-median</option>
                <option value="mrp">mrp</option>
                <option value="exact-ml">exact-ml</option>
                <option value="quartet">quartet</option>
                <option value="triplet">triplet</option>
                <option value="commonest">commonest</option>
                <option value="parsimony">parsimony</option>
                <option value="cfn-ml">cfn-ml</option>
                <option value="logdet-nj">logdet-nj</option>
                <option value="logdet-quartets">logdet-quartets</option>
            </param>
            <param argument="--sizes" type="text" optional="true" label="Sample sizes" help="Sample sizes, such as 10,100,1000: trees, genes, or under cfn sites.">
                <validator type="regex" message="Give whole numbers, such as 10,100,1000">^[0-9, ]*$</validator>
            </param>
            <param argument="--replicates" type="integer" min="1" max="100000" optional="true" label="Replicates" help="How many samples of each size to simulate; by default 50 or 100."/>
            <param argument="--target" type="float" min="0" max="1" value="0.95" label="Target share of true trees" help="Report the sample size from which this share of the estimates is the true tree."/>
            <expand macro="seed_param"/>
        </section>
        <param name="extras" type="select" multiple="true" display="checkboxes" optional="true" label="Further outputs">
            <option value="plot" selected="true">Plot (--plot)</option>
            <option value="summary" selected="true">Summary, in JSON (--summary)</option>
        </param>
        <expand macro="plot_format"/>
    </xml>
    <xml name="consistency_outputs">
        <data name="plot" format="png" from_work_dir="plot.*" label="${tool.name}: plot">
            <filter>'plot' in (extras or [])</filter>
            <change_format>
                <when input="plot_format" value="pdf" format="pdf"/>
                <when input="plot_format" value="svg" format="svg"/>
            </change_format>
        </data>
        <expand macro="summary_data_2"/>
        <data name="output" format="tabular" from_work_dir="output.tsv" label="${tool.name}: table"/>
    </xml>
    <xml name="citations_of_methods">
        <citation type="doi">10.1016/0025-5564(81)90043-2</citation>
        <citation type="doi">10.1109/TCBB.2009.32</citation>
        <citation type="doi">10.1093/bioinformatics/btu462</citation>
        <citation type="doi">10.1093/sysbio/syu023</citation>
        <citation type="doi">10.1016/1055-7903(92)90035-F</citation>
        <citation type="doi">10.1186/1748-7188-7-3</citation>
    </xml>
    <xml name="dating_section">
        <section name="dating" title="Dates">
            <param argument="--dates" type="select" label="Source trees in units of time" help="Whether source trees whose tips line up are in units of time, and so date the result. auto takes them as dated if half of them have a root at least 1 old, or one has a root at least 3 old.">
                <option value="auto" selected="true">auto: recognise dated trees</option>
                <option value="yes">yes: any whose tips line up</option>
                <option value="no">no: none</option>
            </param>
            <expand macro="calibrations_param"/>
        </section>
    </xml>
    <xml name="search_section">
        <section name="search" title="Search">
            <expand macro="seed_param"/>
            <expand macro="effort_param"/>
            <expand macro="time_limit_param"/>
            <param argument="--runs" type="integer" min="1" max="100000" value="1" label="Independent runs" help="Search so many times independently, and keep the best tree."/>
            <param argument="--start" type="data" format="@TREE_FORMATS@" optional="true" label="Starting tree" help="A tree to start the search from. It is first made binary, complete and true to any constraint, and the result is never worse than that."/>
            <param argument="--constraint" type="data" format="@TREE_FORMATS@" optional="true" label="Constraint tree" help="A tree whose branches the result must have. It may be unresolved, and the taxa that it lacks may go anywhere, even inside its clades."/>
        </section>
    </xml>
    <xml name="reading_section">
        <section name="reading" title="Weights, support and names">
            <expand macro="weights_param"/>
            <expand macro="groups_param"/>
            <expand macro="one_vote_per_param"/>
            <expand macro="burnin_param"/>
            <expand macro="min_support_param"/>
            <expand macro="support_field_param"/>
            <expand macro="support_scale_param"/>
            <expand macro="rename_param"/>
            <expand macro="map_param"/>
            <expand macro="taxon_pattern_param"/>
            <expand macro="multi_copy_param"/>
            <expand macro="largest_group_param"/>
        </section>
    </xml>
    <xml name="classification_section">
        <section name="classification" title="Taxonomy">
            <expand macro="taxonomy_param"/>
            <expand macro="rank_param"/>
            <expand macro="fold_param"/>
        </section>
    </xml>
    <xml name="sampling_section">
        <section name="sampling" title="Missing taxa">
            <param argument="--missing" type="float" min="0" max="1" value="0" label="Probability that a taxon is missing" help="Leave each taxon out of each draw with this probability."/>
            <param argument="--subsets" type="data" format="@TABLE_FORMATS@" optional="true" label="Subsets of taxa" help="Subsets of taxa for the draws to use in turn. Each line has three or more names, with tabs, commas or blanks between them."/>
            <param argument="--subsets-from" type="data" format="@TREE_FORMATS@" optional="true" label="Trees whose taxon sampling is copied" help="Trees whose sets of taxa the draws use in turn, so as to copy a real study's sampling."/>
        </section>
    </xml>
    <xml name="rooting_conditional">
        <conditional name="rooting">
            <param name="way" type="select" label="Root the tree" help="Only the last choice uses the roots of the source trees. The midpoint and the clock need branch lengths.">
                <option value="None" selected="true">On an outgroup, if you name one</option>
                <option value="--auto-root">By gene duplications or a clock</option>
                <option value="--midpoint">At the midpoint of the longest path</option>
                <option value="--rooted">As the source trees are rooted</option>
            </param>
            <when value="None">
                <param argument="--outgroup" type="text" optional="true" label="Outgroup" help="One taxon, or several with commas between them. If you leave this empty, the tree is unrooted unless it is dated.">
                    <sanitizer sanitize="false"/>
                    <validator type="length" max="10000"/>
                </param>
                <param name="midpoint" type="hidden" value="false"/>
                <param name="rooted" type="hidden" value="false"/>
            </when>
            <when value="--auto-root"/>
            <when value="--midpoint"/>
            <when value="--rooted"/>
        </conditional>
    </xml>
    <xml name="truth_conditional">
        <conditional name="truth">
            <param name="source" type="select" label="True tree">
                <option value="random" selected="true">A random tree</option>
                <option value="history">A tree from the history</option>
            </param>
            <when value="random">
                <param argument="--taxa" type="integer" min="3" max="1000000" value="20" optional="false" label="Number of taxa" help="The tree is a Yule tree of rate 1."/>
            </when>
            <when value="history">
                <param argument="--tree" type="data" format="@TREE_FORMATS@" optional="false" label="True tree" help="The coalescent needs a rooted tree with lengths in coalescent units."/>
            </when>
        </conditional>
    </xml>
    <xml name="criterion_param">
        <param argument="--criterion" type="select" label="Criterion" help="ml: the tree with the least weighted distance to the source trees. mrp: the most parsimonious tree, with their splits as characters. mrl: the likeliest tree for those characters, under a two-state model. bayes: the tree with the most expected true splits, by a Bayesian sample of supertrees.">
            <option value="ml" selected="true">ml: maximum-likelihood supertree</option>
            <option value="mrp">mrp: matrix representation with parsimony</option>
            <option value="mrl">mrl: matrix representation with likelihood</option>
            <option value="bayes">bayes: Bayesian supertree</option>
        </param>
    </xml>
    <xml name="metric_param">
        <param argument="--metric" type="select" label="Distance between trees" help="The distance that the ml criterion sums, from each source tree to the supertree pruned to its taxa. rf is the Robinson-Foulds distance, the number of splits that only one of the two has. quartet and triplet count agreement, so a higher score is better. nni, spr and tbr count the moves that turn one tree into the other.">
            <option value="rf" selected="true">rf: Robinson-Foulds</option>
            <option value="quartet">quartet: quartets</option>
            <option value="triplet">triplet: rooted triplets, which take the root from the source trees</option>
            <option value="nni">nni: nearest-neighbour interchanges</option>
            <option value="spr">spr: subtree prunings and regraftings</option>
            <option value="tbr">tbr: tree bisections and reconnections</option>
        </param>
    </xml>
    <xml name="beta_param">
        <param argument="--beta" type="float" min="0" max="1000000000" optional="true" label="Beta" help="How steeply a source tree's likelihood falls with its RF distance from the supertree; higher means less error. Each tree's weight multiplies it. By default it is estimated by maximum likelihood."/>
    </xml>
    <xml name="exact_likelihood_param">
        <param argument="--exact-likelihood" type="boolean" truevalue="--exact-likelihood" falsevalue="" checked="false" label="Use the exact likelihood" help="Go on from the tree of least RF distance to one of higher likelihood, counting the small term that depends on a tree's shape. With &quot;Criterion&quot; bayes, sample that likelihood."/>
    </xml>
    <xml name="weighting_param">
        <param argument="--weighting" type="select" label="Weights within each tree">
            <option value="none" selected="true">none: all count alike</option>
            <option value="support">support: by support values</option>
        </param>
    </xml>
    <xml name="weighting_param_2">
        <param argument="--weighting" type="select" label="Weights within each tree" help="Give the surer parts of each source tree more say. support weights each split by its support value, for RF and MRP. Quartets and triplets also take the other schemes of species-tree.">
            <option value="auto">auto: nearby, if the trees have support or lengths</option>
            <option value="none" selected="true">none: all count alike</option>
            <option value="support">support: by support values</option>
            <option value="length">length: by branch lengths</option>
            <option value="hybrid">hybrid: by support values and branch lengths</option>
            <option value="nearby">nearby: well supported quartets of near relatives count most</option>
        </param>
    </xml>
    <xml name="copies_param">
        <param argument="--copies" type="select" label="Several tips of one species are" help="Whether several tips of one species in a gene tree are individuals or paralogs. Among paralogs, only the quartets and triplets that arose by speciation count. auto decides from the trees.">
            <option value="auto" selected="true">auto: decide from the trees</option>
            <option value="individuals">individuals</option>
            <option value="paralogs">paralogs: members of a gene family</option>
        </param>
    </xml>
    <xml name="gene_flow_fdr_param">
        <param argument="--gene-flow-fdr" type="float" min="0" max="0.5" value="0.05" label="False discovery rate of gene flow" help="The share of the reported events of gene flow that may be false (the false discovery rate)."/>
    </xml>
    <xml name="distance_effort_param">
        <param argument="--distance-effort" type="integer" min="0" max="1000000000000000" value="1000000" label="Effort for each distance" help="Steps allowed in each search for an NNI, SPR or TBR distance. Past them, the distance is given as a lower and an upper bound."/>
    </xml>
    <xml name="weights_param">
        <param argument="--weights" type="data" format="@TABLE_FORMATS@" optional="true" label="Weights of the trees" help="One number on each line, or a table of trees' names and weights. If it has a header, the weights are headed weight."/>
    </xml>
    <xml name="groups_param">
        <param argument="--groups" type="data" format="@TABLE_FORMATS@" optional="true" label="Groups of studies that share data" help="A table of the trees' names and their groups. The studies of a group share data, so they share one vote."/>
    </xml>
    <xml name="one_vote_per_param">
        <param argument="--one-vote-per" type="select" label="What has one vote" help="What has one vote. A study is one tree, or a whole MCMC sample of MrBayes, BEAST or RevBayes. Use file for bootstrap replicates and other samples in plain Newick.">
            <option value="study" selected="true">study: a tree, or a whole MCMC sample</option>
            <option value="file">file: all the trees of a dataset, such as bootstrap replicates</option>
            <option value="tree">tree: every tree, sampled or not</option>
        </param>
    </xml>
    <xml name="burnin_param">
        <param argument="--burnin" type="float" min="0" max="99" optional="true" label="Burn-in" help="How much to drop from the start of each sample: a share (0.25) or a percentage (25). By default, a quarter of each MCMC run that begins at its first generation."/>
    </xml>
    <xml name="min_support_param">
        <param argument="--min-support" type="float" min="0" max="100" value="0" label="Least support, in percent" help="Collapse the source trees' branches whose support is below this percentage. It also serves for trees whose support runs from 0 to 1."/>
    </xml>
    <xml name="support_field_param">
        <param argument="--support-field" type="text" optional="true" label="Which value is the support" help="Which value is the support, if a branch has several: its position in a label such as 80/95, counted from 1, or the key of an annotation. By default it is the last value, or one of the usual keys.">
            <sanitizer sanitize="false"/>
            <validator type="length" max="10000"/>
        </param>
    </xml>
    <xml name="support_scale_param">
        <param argument="--support-scale" type="float" min="1" optional="true" label="Full support" help="The value that means full support in every tree. By default it is 1 or 100, as each tree's values suggest."/>
    </xml>
    <xml name="rename_param">
        <param argument="--rename" type="data" format="@TABLE_FORMATS@" optional="true" label="Taxa to rename or drop" help="A table with an old and a new name in each row, such as Corvus_corvax,Corvus_corax. An empty new name drops the taxon, and several new names make a polytomy."/>
    </xml>
    <xml name="map_param">
        <param argument="--map" type="data" format="@TABLE_FORMATS@" optional="true" label="Species of each individual or gene" help="A table of the species of each individual or gene, in the style of ASTER, ASTRAL or PHYLDOG."/>
    </xml>
    <xml name="taxon_pattern_param">
        <param argument="--taxon-pattern" type="text" optional="true" label="Pattern of the taxon in a tip's name" help="A regular expression whose first group picks the taxon out of a tip's name.">
            <sanitizer sanitize="false"/>
            <validator type="length" max="10000"/>
        </param>
    </xml>
    <xml name="multi_copy_param">
        <param argument="--multi-copy" type="boolean" truevalue="--multi-copy" falsevalue="" checked="false" label="Allow several tips of one taxon" help="Allow a taxon at several tips of one tree."/>
    </xml>
    <xml name="largest_group_param">
        <param argument="--largest-group" type="boolean" truevalue="--largest-group" falsevalue="" checked="false" label="Keep the largest set of overlapping trees" help="If the source trees fall into sets that do not overlap, keep the set with the most taxa."/>
    </xml>
    <xml name="taxonomy_param">
        <param argument="--taxonomy" type="data" format="@TABLE_FORMATS@,newick,nhx,nex" optional="true" label="Taxonomy" help="A table of ranks, lineage strings or a tree with named clades. It names the clades, and decides what the source trees leave open."/>
    </xml>
    <xml name="rank_param">
        <param argument="--rank" type="text" optional="true" label="Rank of the tips" help="Merge the tips up to this rank of the taxonomy. For example, species merges subspecies.">
            <sanitizer sanitize="false"/>
            <validator type="length" max="10000"/>
        </param>
    </xml>
    <xml name="fold_param">
        <param argument="--fold" type="text" optional="true" label="Rank to fold the pictures to" help="Draw each group of this rank as one tip, in the plots and the report.">
            <sanitizer sanitize="false"/>
            <validator type="length" max="10000"/>
        </param>
    </xml>
    <xml name="prune_outliers_param">
        <param argument="--prune-outliers" type="boolean" truevalue="--prune-outliers" falsevalue="" checked="false" label="Remove outlying tips" help="Remove each tip whose branch is far too long, or whose place lineage sorting cannot explain, from its own tree before going on."/>
    </xml>
    <xml name="clades_param">
        <param argument="--clades" type="data" format="@TABLE_FORMATS@" optional="true" label="Clades to count votes on" help="Count the source trees for and against these clades: on each line a name and its taxa, or a taxon and its clade."/>
    </xml>
    <xml name="strong_support_param">
        <param argument="--strong-support" type="float" min="0" max="100" value="75" label="Support of a strong vote, in percent" help="The support, in percent, from which a source tree's vote on a clade counts as strong."/>
    </xml>
    <xml name="bar_branches_param">
        <param argument="--bar-branches" type="text" optional="true" label="Branches whose quartets are drawn" help="Their names in the table of branches, such as b3,b7. The default is the branches of the clades, or else the doubtful ones.">
            <sanitizer sanitize="false"/>
            <validator type="length" max="10000"/>
        </param>
    </xml>
    <xml name="support_param">
        <param argument="--support" type="select" label="Labels of the branches" help="The table of branches has a column for each kind.">
            <option value="auto" selected="true">auto: the probability, or the bootstrap if there is one</option>
            <option value="probability">probability: that the branch is true</option>
            <option value="agreement">agreement: the share of the deciding source trees that have it</option>
            <option value="bootstrap">bootstrap: from 100 replicates, unless you set their number</option>
            <option value="none">none</option>
        </param>
    </xml>
    <xml name="collapse_param">
        <param argument="--collapse" type="float" min="0" max="1" value="0" label="Least support in the result" help="From 0 to 1. Branches with a lower label are contracted."/>
    </xml>
    <xml name="bootstrap_param">
        <param argument="--bootstrap" type="integer" min="0" max="100000" value="0" label="Bootstrap replicates" help="Label the branches with their support in so many resamples of the source trees."/>
    </xml>
    <xml name="bootstrap_effort_param">
        <param argument="--bootstrap-effort" type="float" min="0" max="1" value="0.25" label="Effort for each replicate" help="How hard to search each replicate, as a share of &quot;Search effort&quot;."/>
    </xml>
    <xml name="ties_param">
        <param argument="--ties" type="boolean" truevalue="--ties" falsevalue="" checked="false" label="Look for equally good trees" help="Gives those trees, their consensus and a table of the unstable taxa."/>
    </xml>
    <xml name="max_ties_param">
        <param argument="--max-ties" type="integer" min="1" max="10000" optional="true" label="Most equally good trees to list" help="List at most so many equally good trees. The default is 10,000, or fewer in a sample of large trees."/>
    </xml>
    <xml name="calibrations_param">
        <param argument="--calibrations" type="data" format="@TABLE_FORMATS@" optional="true" label="Calibrations" help="A table with a clade's name or two of its tips in each row, and then its age, or its least and greatest age, such as Felis_catus,Canis_lupus,55,65."/>
    </xml>
    <xml name="seed_param">
        <param argument="--seed" type="integer" min="0" max="4294967295" value="1" label="Seed" help="Seed of every random choice. One seed gives one result."/>
    </xml>
    <xml name="rooted_param">
        <param argument="--rooted" type="boolean" truevalue="--rooted" falsevalue="" checked="false" label="The source trees are rooted" help="Take each source tree as rooted where it is written, so that its root counts as data."/>
    </xml>
    <xml name="effort_param">
        <param argument="--effort" type="float" min="0" max="10000" value="1" label="Search effort" help="How hard to search, as a multiple of the default amount of work."/>
    </xml>
    <xml name="time_limit_param">
        <param argument="--time-limit" type="float" min="0" optional="true" label="Time limit in seconds" help="Stop the search after this long, and give the best tree so far. A run that is stopped in this way cannot be repeated exactly."/>
    </xml>
    <xml name="scale_param">
        <param argument="--scale" type="float" min="0" max="1000000000000" value="1" label="Scale of the branch lengths" help="Multiply the true tree's branch lengths by this. They are coalescent units, or under cfn changes per site."/>
    </xml>
    <xml name="model_param">
        <param argument="--model" type="select" label="Model" help="What to draw. coalescent gives gene trees with incomplete lineage sorting, and exponential gives trees with Robinson-Foulds error. cfn gives two-state characters on the true tree, and coalescent-cfn gives them on gene trees.">
            <option value="coalescent" selected="true">coalescent: gene trees with incomplete lineage sorting</option>
            <option value="exponential">exponential: trees with Robinson-Foulds error</option>
            <option value="cfn">cfn: two-state characters on the true tree</option>
            <option value="coalescent-cfn">coalescent-cfn: two-state characters on gene trees</option>
        </param>
    </xml>
    <xml name="beta_param_2">
        <param argument="--beta" type="float" min="0" optional="true" label="Beta" help="Rate of the exponential model; higher is less error. With the coalescent, it adds that error to each gene tree."/>
    </xml>
    <xml name="rooted_param_2">
        <param argument="--rooted" type="boolean" truevalue="--rooted" falsevalue="" checked="false" label="Rooted trees" help="Draw rooted trees."/>
    </xml>
    <xml name="beta_param_3">
        <param argument="--beta" type="float" min="0" value="2" optional="false" label="Beta" help="Rate of the exponential model; higher is less error. With the coalescent, it adds that error to each gene tree."/>
    </xml>
    <xml name="sites_param">
        <param argument="--sites" type="integer" min="1" max="100000000" optional="true" label="Sites" help="Sites in each alignment; by default 1000."/>
    </xml>
    <xml name="mutation_rate_param">
        <param argument="--mutation-rate" type="float" min="0" optional="true" label="Mutation rate" help="Under coalescent-cfn, changes per site and coalescent unit; by default 0.05."/>
    </xml>
    <xml name="summary_data">
        <data name="summary" format="json" from_work_dir="summary.json" label="${tool.name} on ${on_string}: summary">
            <filter>'summary' in (extras or [])</filter>
        </data>
    </xml>
    <xml name="branches_data">
        <data name="branches" format="tabular" from_work_dir="branches.tsv" label="${tool.name} on ${on_string}: branches">
            <filter>'branches' in (extras or [])</filter>
        </data>
    </xml>
    <xml name="sources_data">
        <data name="sources" format="tabular" from_work_dir="sources.tsv" label="${tool.name} on ${on_string}: source trees">
            <filter>'sources' in (extras or [])</filter>
        </data>
    </xml>
    <xml name="votes_data">
        <data name="votes" format="tabular" from_work_dir="votes.tsv" label="${tool.name} on ${on_string}: votes">
            <filter>'votes' in (extras or [])</filter>
        </data>
    </xml>
    <xml name="outliers_data">
        <data name="outliers" format="tabular" from_work_dir="outliers.tsv" label="${tool.name} on ${on_string}: outlying tips">
            <filter>'outliers' in (extras or [])</filter>
        </data>
    </xml>
    <xml name="ages_data">
        <data name="ages" format="tabular" from_work_dir="ages.tsv" label="${tool.name} on ${on_string}: ages">
            <filter>'ages' in (extras or [])</filter>
        </data>
    </xml>
    <xml name="broken_taxa_data">
        <data name="broken_taxa" format="tabular" from_work_dir="broken_taxa.tsv" label="${tool.name} on ${on_string}: broken taxa">
            <filter>('broken_taxa' in (extras or [])) and classification['taxonomy']</filter>
        </data>
    </xml>
    <xml name="placements_data">
        <data name="placements" format="tabular" from_work_dir="placements.tsv" label="${tool.name} on ${on_string}: taxa and their sources">
            <filter>('placements' in (extras or [])) and classification['taxonomy']</filter>
        </data>
    </xml>
    <xml name="plot_data">
        <data name="plot" format="png" from_work_dir="plot.*" label="${tool.name} on ${on_string}: plot">
            <filter>'plot' in (extras or [])</filter>
            <change_format>
                <when input="plot_format" value="pdf" format="pdf"/>
                <when input="plot_format" value="svg" format="svg"/>
            </change_format>
        </data>
    </xml>
    <xml name="phylogram_data">
        <data name="phylogram" format="png" from_work_dir="phylogram.*" label="${tool.name} on ${on_string}: phylogram">
            <filter>'phylogram' in (extras or [])</filter>
            <change_format>
                <when input="plot_format" value="pdf" format="pdf"/>
                <when input="plot_format" value="svg" format="svg"/>
            </change_format>
        </data>
    </xml>
    <xml name="report_data">
        <data name="report" format="html" from_work_dir="report.html" label="${tool.name} on ${on_string}: report">
            <filter>'report' in (extras or [])</filter>
        </data>
    </xml>
    <xml name="gene_flow_data">
        <data name="gene_flow" format="tabular" from_work_dir="gene_flow.tsv" label="${tool.name} on ${on_string}: gene flow">
            <filter>('gene_flow' in (extras or [])) and (objective['criterion'] == 'ml' and objective['distance']['metric'] in ['quartet', 'triplet'])</filter>
        </data>
    </xml>
    <xml name="quartet_bars_data">
        <data name="quartet_bars" format="png" from_work_dir="quartet_bars.*" label="${tool.name} on ${on_string}: bars of quartet frequencies">
            <filter>'quartet_bars' in (extras or [])</filter>
            <change_format>
                <when input="plot_format" value="pdf" format="pdf"/>
                <when input="plot_format" value="svg" format="svg"/>
            </change_format>
        </data>
    </xml>
    <xml name="clade_votes_data">
        <data name="clade_votes" format="tabular" from_work_dir="clade_votes.tsv" label="${tool.name} on ${on_string}: votes on clades">
            <filter>('clade_votes' in (extras or [])) and conflict['clades']</filter>
        </data>
    </xml>
    <xml name="clade_bars_data">
        <data name="clade_bars" format="png" from_work_dir="clade_bars.*" label="${tool.name} on ${on_string}: bars of votes on clades">
            <filter>('clade_bars' in (extras or [])) and conflict['clades']</filter>
            <change_format>
                <when input="plot_format" value="pdf" format="pdf"/>
                <when input="plot_format" value="svg" format="svg"/>
            </change_format>
        </data>
    </xml>
    <xml name="named_tree_data">
        <data name="named_tree" format="nhx" from_work_dir="named_tree.nhx" label="${tool.name} on ${on_string}: tree with named clades">
            <filter>('named_tree' in (extras or [])) and classification['taxonomy']</filter>
        </data>
    </xml>
    <xml name="extended_trees_data">
        <data name="extended_trees" format="nhx" from_work_dir="extended_trees.nhx" label="${tool.name} on ${on_string}: extended trees">
            <filter>('extended_trees' in (extras or [])) and (objective['criterion'] == 'ml' and objective['distance']['metric'] in ['spr', 'tbr'])</filter>
        </data>
    </xml>
    <xml name="summary_data_2">
        <data name="summary" format="json" from_work_dir="summary.json" label="${tool.name}: summary">
            <filter>'summary' in (extras or [])</filter>
        </data>
    </xml>
</macros>
